#include "core/owner/create/project_plan.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"
#include "core/methods/async/async.h"
#include "core/methods/common/schedule.h"
#include "core/methods/slices/slices.h"
#include "core/models/quantised_base.h"
#include "core/owner/project/server_needs.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {
namespace {

// libtorch and the server's own process.
constexpr int64_t program_bytes = 400'000'000;
constexpr int64_t most_passes = 4;
// A home line receives several times as fast as it sends.
constexpr double downlink_ratio = 5;

std::string as_duration(double seconds) {
  if (seconds < 90) return formatted("{:.0f} s", std::ceil(seconds));
  if (seconds < 5400) return formatted("{:.0f} min", seconds / 60);
  if (seconds < 2 * 86400) return formatted("{:.1f} hours", seconds / 3600);
  return formatted("{:.1f} days", seconds / 86400);
}

// The first weights; and weights, momentum and residual of the kept rounds, which thin out with age, of the best round,
// and of a fold.
int64_t snapshots_kept(int64_t rounds) {
  int64_t points = 4;
  for (int64_t spacing = 4; spacing <= rounds; spacing *= 4) points += 2 * spacing <= rounds ? 2 : 1;
  return 1 + (3 * points);
}

// Without the data.
int64_t history_bytes(const ProjectSettings& settings, const Sizes& sizes, int64_t rounds, const ServerNeeds& needs) {
  if (settings.searches()) return needs.least_bytes - sizes.base;
  if (settings.trains_experts()) {
    // All experts are also kept as they were in the best round and in the latest measured one.
    return needs.least_bytes + (settings.experts.count * ((2 * sizes.snapshot) + (rounds * sizes.update)));
  }
  const int64_t update = settings.sends_gradients() && settings.split.bits == 32 ? 0 : sizes.update;
  return (snapshots_kept(rounds) * sizes.snapshot) +
         (rounds * update * (settings.has_stages() ? settings.split.stages : 1)) + (settings.volunteers * sizes.result);
}

int64_t server_memory(const ModelShape& model, const Sizes& sizes) {
  // Measuring holds the model in fp32 beside its file, and one row. A fold takes less.
  const int64_t frozen = model.has_adapter() ? 4 * element_count(model_layout(model)) : 0;
  const int64_t measuring = frozen + sizes.base + (3 * sizes.snapshot) + (model.context * model.vocabulary * 8);
  return program_bytes + measuring;
}

// For each micro-batch, a stage sends its gradient and two streams. It fetches three, since it runs forward again.
void send_gradients(const ProjectSettings& settings, Workload& workload) {
  const ModelShape& model = settings.model;
  const SplitRules& split = settings.split;
  workload.share = largest_by_memory(model, stages_of(model, split.stages));
  const Layout held = held_layout(model, workload.share);
  const int64_t stream =
      packed_size({{"stream", {settings.recipe.rows_per_step * model.context, model.width}}}, split.bits);
  const int64_t streams = stream * (split.stages - 1) / split.stages;
  workload.result_bytes = (split.micro_batches * packed_size(held, split.bits)) + (2 * streams);
  workload.update_bytes = (split.bits == 32 ? packed_size(held, 32) : coded_size(held)) + (3 * streams);
}

}  // namespace

Workload workload_of(const ProjectSettings& settings, int64_t model_bytes) {
  const ModelShape& model = settings.model;
  const int64_t frozen_bytes = model.adapter.quantised_base ? quantised_base_bytes(model) : model_bytes;
  Workload workload{model, settings.round_recipe(), settings.units_in_round(), model.has_adapter() ? frozen_bytes : 0};
  if (settings.searches()) {
    workload.base_bytes = settings.search.parents * sizes_of(workload).snapshot;
  }
  if (settings.searches() || settings.uses_noise()) {
    workload.share = forward_only();
    workload.result_bytes = 0;
    workload.update_bytes = settings.searches() ? 0 : nudge_bytes(settings.noise.pairs);
  } else if (settings.sends_gradients()) {
    send_gradients(settings, workload);
  } else if (settings.method == "slices") {
    workload.share = smallest_slice(model, settings.split.parts);
    workload.result_bytes = sizes_of(workload).update / settings.split.parts;
  } else if (settings.method == "async") {
    workload.rounds_in_unit = updates_in_round(settings.split, settings.volunteers);
  }
  return workload;
}

ProjectPlan plan_project(const ProjectSettings& settings, const PlanFacts& facts) {
  const ModelShape& model = settings.model;
  const Workload workload = workload_of(settings, facts.model_bytes);
  const Costs costs = estimate_costs(workload, std::nullopt);
  const Sizes sizes = sizes_of(workload);
  const Schedule schedule(workload.recipe, model.context, settings.tokens);
  const int64_t rounds = schedule.rounds() * workload.rounds_in_unit;
  const int64_t crowd = std::min(settings.volunteers, workload.volunteers);
  const int64_t units = schedule.rounds() * workload.volunteers;

  const int64_t from_hub = model.has_adapter() ? sizes.base : sizes.snapshot;
  const int64_t first_bytes = sizes.base + sizes.held;
  const int64_t first_from_owner =
      first_bytes - (facts.on_hub && !settings.has_stages() && !model.adapter.quantised_base ? from_hub : 0);
  const int64_t round_down = (workload.rounds_in_unit * sizes.update) + sizes.unit_shards + sizes.messages;
  const int64_t stored_tokens = std::clamp(schedule.tokens(), facts.data_tokens, most_passes * facts.data_tokens);
  const ServerNeeds needs = needs_of_server(settings);
  const int64_t data_bytes = sizes.base + shard_bytes(model, stored_tokens / model.context);
  const int64_t with_all_history = data_bytes + history_bytes(settings, sizes, rounds, needs);
  ProjectPlan plan{
      .parameters = element_count(model_layout(model)),
      .trained_parameters = settings.searches() ? 0 : element_count(trained_layout(model)),
      .experts = settings.trains_experts() ? settings.experts.count : 0,
      .rounds = rounds,
      .target_tokens = schedule.tokens(),
      .volunteers = crowd,
      .gpu_memory_bytes = costs.gpu_memory_bytes,
      .volunteer_disk_bytes = costs.disk_bytes,
      .first_download_bytes = costs.first_download_bytes,
      .volunteer_traffic_bytes = first_bytes + (units / crowd * (round_down + sizes.result)),
      .server_disk_bytes = std::min(with_all_history, std::max(needs.quota_bytes, data_bytes + needs.least_bytes)),
      .server_memory_bytes = server_memory(model, sizes),
      .owner_sent_bytes = (crowd * first_from_owner) + (units * round_down),
      .owner_received_bytes = units * sizes.result,
      .uplink_mbit = settings.uplink_mbit,
      .alone_seconds = working_seconds(workload, schedule.tokens())};

  // Nobody trains while the update and the deltas travel.
  const double uplink = settings.uplink_mbit * 1e6 / 8;
  const double receiving =
      std::max(static_cast<double>(plan.owner_received_bytes) / (downlink_ratio * uplink),
               static_cast<double>(plan.owner_received_bytes) / static_cast<double>(crowd) / assumed_bytes_per_second);
  const double on_the_line = (static_cast<double>(plan.owner_sent_bytes) / uplink) + receiving;
  plan.link_tokens_per_second = static_cast<double>(plan.target_tokens) / on_the_line;
  plan.is_bound_by_link = settings.sends_gradients();
  // A micro-batch passes each stage twice, and each time waits for its turn.
  const int64_t pauses = rounds * ((2 * settings.split.stages) - 1);
  plan.crowd_seconds = (plan.alone_seconds / static_cast<double>(crowd)) + on_the_line +
                       (static_cast<double>(pauses) * assumed_pause_seconds);
  return plan;
}

std::vector<std::pair<std::string, std::string>> describe(const ProjectPlan& plan) {
  std::string adapter = plan.trained_parameters == plan.parameters
                            ? "all trained"
                            : formatted("under an adapter of {}", with_commas(plan.trained_parameters));
  if (plan.trained_parameters == 0) adapter = "merged and not trained";
  if (plan.experts > 0) adapter += formatted(", in each of {} experts", plan.experts);
  std::vector<std::pair<std::string, std::string>> lines = {
      {"Model", formatted("{} weights, {}", with_commas(plan.parameters), adapter)},
      {"Work", formatted("about {} tokens in {} {}, for a crowd of {}", with_commas(plan.target_tokens),
                         with_commas(plan.rounds), plan.rounds == 1 ? "round" : "rounds", plan.volunteers)},
      {"A volunteer", formatted("{} of GPU memory, {} of disk, and {} of traffic, of which {} at first",
                                as_size(plan.gpu_memory_bytes), as_size(plan.volunteer_disk_bytes),
                                as_size(plan.volunteer_traffic_bytes), as_size(plan.first_download_bytes))},
      {"Your server",
       formatted("{} of disk and {} of memory", as_size(plan.server_disk_bytes), as_size(plan.server_memory_bytes))},
      {"Your traffic",
       formatted("{} sent and {} received", as_size(plan.owner_sent_bytes), as_size(plan.owner_received_bytes))},
      {"Duration", formatted("about {} with mid-range cards and your uplink of {} Mbit/s; one such card alone, {}",
                             as_duration(plan.crowd_seconds), plan.uplink_mbit, as_duration(plan.alone_seconds))}};
  if (plan.too_long > 0) {
    lines.emplace_back(
        "Too long",
        formatted("{} of the conversations, whose answers past the context are left out; a context of {} fits all",
                  with_commas(plan.too_long), with_commas(plan.fitting_context)));
  }
  if (plan.is_bound_by_link) {
    lines.emplace_back(
        "Your link",
        formatted("allows about {} tokens a second, however fast the cards; one such card computes {}",
                  with_commas(std::llround(plan.link_tokens_per_second)),
                  with_commas(std::llround(static_cast<double>(plan.target_tokens) / plan.alone_seconds))));
  }
  if (plan.crowd_seconds > plan.alone_seconds) {
    lines.emplace_back("Mind",
                       "Transfers take longer than the crowd saves. If you own such a card, it is quicker alone.");
  }
  return lines;
}

}  // namespace lullwork
