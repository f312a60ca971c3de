#include "core/owner/project/server_needs.h"

#include <algorithm>

#include "core/owner/create/project_plan.h"

namespace lullwork {
namespace {

// For the ledger's journal.
constexpr int64_t journal_bytes = 8'000'000;
// Left to the rest of the machine.
constexpr int64_t reserve_bytes = 50'000'000;

// The first weights, and a snapshot's worth of updates or of what is being made.
int64_t essential_snapshots(const ProjectSettings& settings) {
  // Each expert keeps its last two, and a search its base, its parents and its leader.
  if (settings.trains_experts()) return 2 + (2 * settings.experts.count);
  if (settings.searches()) return 2 + settings.search.parents + 2;
  // Otherwise the head and the rounds that units still use, with their momentum and residual.
  return 2 + (3 * (1 + (settings.method == "async" ? settings.split.staleness : 1)));
}

// Each seat costs a delta and an update in every round, so a crowd gets no more than twice what the owner planned for.
// The spare ones are for twins, and for devices that have only just left.
int64_t suitable_seats(const ProjectSettings& settings) {
  const Recipe recipe = settings.round_recipe();
  const int64_t useful = settings.trains_experts()
                             ? settings.experts.count
                             : std::min(recipe.rows_per_step / recipe.min_rows, 2 * settings.volunteers);
  return std::min(max_seats, useful + std::max<int64_t>(4, useful / 4));
}

}  // namespace

ServerNeeds needs_of_server(const ProjectSettings& settings) {
  const Sizes sizes = sizes_of(workload_of(settings, 0));
  const int64_t seats = settings.seats.seats > 0 ? settings.seats.seats : suitable_seats(settings);
  const int64_t fold_bytes = ((settings.sends_gradients() ? 4 : 3) * sizes.snapshot) + sizes.update;
  // A result lies there twice while it is checked, and the referee makes one too.
  const int64_t round_bytes =
      fold_bytes + (((settings.has_stages() ? settings.split.stages : seats) + 3) * sizes.result) + journal_bytes;
  return {.seats = seats,
          .quota_bytes = static_cast<int64_t>(settings.disk_gb * 1e9),
          .round_bytes = round_bytes,
          .least_free_bytes = fold_bytes + reserve_bytes,
          .least_bytes = (essential_snapshots(settings) * sizes.snapshot) + round_bytes};
}

}  // namespace lullwork
