#include "core/owner/server_needs.h"

#include <algorithm>

#include "core/models/costs.h"

namespace lullwork {
namespace {

// For the ledger's journal.
constexpr int64_t journal_bytes = 8'000'000;
// Left to the rest of the machine.
constexpr int64_t reserve_bytes = 50'000'000;
// The first weights, two rounds with their momentum and residual, and a snapshot's worth of updates.
constexpr int64_t essential_snapshots = 8;

// Each seat costs a delta and an update in every round, so a crowd gets no more than twice what the owner planned for.
// The spare ones are for twins, and for devices that have only just left.
int64_t suitable_seats(const ProjectSettings& settings) {
  const int64_t useful = std::min(settings.recipe.rows_per_step / settings.recipe.min_rows, 2 * settings.volunteers);
  return std::min(max_seats, useful + std::max<int64_t>(4, useful / 4));
}

}  // namespace

ServerNeeds needs_of_server(const ProjectSettings& settings) {
  const Sizes sizes = sizes_of({settings.model, settings.recipe, settings.volunteers});
  const int64_t seats = settings.seats.seats > 0 ? settings.seats.seats : suitable_seats(settings);
  const int64_t fold_bytes = (3 * sizes.snapshot) + sizes.delta;
  // A result lies there twice while it is checked, and the referee makes one too.
  const int64_t round_bytes = fold_bytes + ((seats + 3) * sizes.delta) + journal_bytes;
  return {.seats = seats,
          .quota_bytes = static_cast<int64_t>(settings.disk_gb * 1e9),
          .round_bytes = round_bytes,
          .least_free_bytes = fold_bytes + reserve_bytes,
          .least_bytes = (essential_snapshots * sizes.snapshot) + round_bytes};
}

}  // namespace lullwork
