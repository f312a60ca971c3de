#include "core/owner/create/project_plan.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"
#include "core/owner/create/crowd_width.h"
#include "core/owner/project/server_needs.h"

namespace lullwork {
namespace {

// This much memory goes to libtorch and the server's own process.
constexpr int64_t program_bytes = 400'000'000;
// The data is cut into shards at most this many times over.
constexpr int64_t max_passes = 4;

std::string as_duration(double seconds) {
  if (seconds < 90) return formatted("{:.0f} s", std::ceil(seconds));
  if (seconds < 5400) return formatted("{:.0f} min", seconds / 60);
  if (seconds < 2 * 86400) return formatted("{:.1f} hours", seconds / 3600);
  return formatted("{:.1f} days", seconds / 86400);
}

int64_t server_memory(const ModelShape& model, const WorkloadSizes& sizes) {
  // A measurement holds the model in fp32 beside its file, and the logits of one row. An aggregation takes less.
  const int64_t frozen = model.has_adapter() ? 4 * element_count(model_layout(model)) : 0;
  const int64_t measuring = frozen + sizes.base + (3 * sizes.snapshot) + (model.context * model.vocabulary * 8);
  return program_bytes + measuring;
}

std::string name_for_owner(Bottleneck bottleneck) {
  constexpr std::array names = {"the speed of the cards", "your uplink", "your downlink", "the volunteers' connections",
                                "your server's work between rounds"};
  return names.at(static_cast<size_t>(bottleneck));
}

std::string remedy_for(const ProjectSettings& settings, const PlanFacts& facts, const Duration& duration) {
  const bool wants_more = duration.devices >= settings.volunteers &&
                          (!settings.method->traits().averages_deltas || would_gain_from_more_devices(settings, facts));
  const bool sends_to_each = settings.bucket.url.empty() && duration.devices > 1;
  const std::string relieve_uplink =
      settings.allows_peers ? "A bucket (storage.bucket) would carry the downloads."
                            : "A bucket (storage.bucket) or sharing (server.sharing) would carry the downloads.";
  const std::string longer_rounds = "Longer rounds (recipe.steps) wait less often, but learn less from each token.";
  switch (duration.bottleneck) {
    case Bottleneck::cards:
      if (wants_more) return "More volunteers would help.";
      return sends_to_each ? "More cards would wait for your uplink. " + relieve_uplink
                           : "More cards would spend more time waiting than they save.";
    case Bottleneck::owner_uplink:
      return sends_to_each ? relieve_uplink : "Host the project on a faster connection.";
    case Bottleneck::owner_downlink:
      return "Host the project on a faster connection.";
    case Bottleneck::volunteer_links:
    case Bottleneck::server:
      break;
  }
  return settings.method->uses_recipe_setting("recipe.steps") ? longer_rounds
                                                              : "The method average waits far less often.";
}

}  // namespace

ProjectPlan plan_project(const ProjectSettings& settings, const PlanFacts& facts) {
  const ModelShape& model = settings.model;
  const MethodSpec& method = *settings.method;
  const MethodTraits traits = method.traits();
  const Preparation prepared = method.preparation();
  const ServerCosts server = method.server_costs(settings);
  const Workload workload = method.workload(settings, facts.model_bytes);
  const Costs costs = estimate_costs(workload, std::nullopt);
  const WorkloadSizes sizes = sizes_of(workload);
  const Schedule schedule = method.schedule(settings);
  const int64_t rounds = method.expected_rounds(settings);
  const Duration duration = estimate_duration(settings, facts);
  const int64_t units = schedule.rounds() * workload.volunteers;
  const int64_t crowd = std::min(settings.width(), workload.volunteers);
  const int64_t batch_tokens = method.round_recipe(settings.recipe).rows_per_step * model.context;
  const int64_t first_bytes = sizes.base + sizes.held;
  const int64_t round_download = (workload.rounds_in_unit * sizes.update) + sizes.unit_shards + sizes.messages;
  const int64_t later_bytes = workload.generates
                                  ? (rounds * sizes.update) + (bytes_per_rollout_token * settings.tokens / crowd)
                                  : units / crowd * (round_download + sizes.result);
  const int64_t stored_tokens = std::clamp(schedule.tokens(), facts.data_tokens, max_passes * facts.data_tokens);
  const ServerNeeds needs = needs_of_server(settings);
  const int64_t data_bytes = sizes.base + shard_bytes(model, stored_tokens / model.context);
  const int64_t with_all_history = data_bytes + method.history_bytes(settings, sizes, needs.least_bytes);
  return {.parameters = element_count(model_layout(model)),
          .trained_parameters = traits.trains_weights ? element_count(trained_layout(model)) : 0,
          .experts = prepared.clusters,
          .rounds = rounds,
          .target_tokens = schedule.tokens(),
          .steps = schedule.tokens() / batch_tokens,
          .batch_rows = batch_tokens / model.context,
          .batch_tokens = batch_tokens,
          .volunteers = settings.volunteers,
          .devices = duration.devices,
          .gpu_memory_bytes = costs.gpu_memory_bytes,
          .volunteer_disk_bytes = costs.disk_bytes,
          .first_download_bytes = costs.first_download_bytes,
          .volunteer_traffic_bytes = first_bytes + later_bytes,
          .server_disk_bytes = std::min(with_all_history, std::max(needs.quota_bytes, data_bytes + needs.least_bytes)),
          .server_memory_bytes = server_memory(model, sizes),
          .owner_sent_bytes = duration.owner_sent_bytes,
          .owner_received_bytes = duration.owner_received_bytes,
          .uplink_mbit = settings.uplink_mbit,
          .crowd_seconds = duration.crowd_seconds,
          .alone_seconds = duration.alone_seconds,
          .bottleneck = duration.bottleneck,
          .remedy = remedy_for(settings, facts, duration),
          .link_tokens_per_second = static_cast<double>(schedule.tokens()) / duration.transfer_seconds,
          .is_bound_by_link = server.is_bound_by_link,
          .can_overfit = traits.can_overfit,
          .advice = settings.base_model.empty() ? method.advice_for_random_weights() : ""};
}

std::vector<std::pair<std::string, std::string>> describe(const ProjectPlan& plan) {
  std::string adapter = plan.trained_parameters == plan.parameters
                            ? "all trained"
                            : formatted("under an adapter of {}", with_commas(plan.trained_parameters));
  if (plan.trained_parameters == 0) adapter = plan.prompts > 0 ? "not trained" : "merged and not trained";
  if (plan.experts > 0) adapter += formatted(", in each of {} experts", plan.experts);
  std::vector<std::pair<std::string, std::string>> lines = {
      {"Model", formatted("{} weights, {}", with_commas(plan.parameters), adapter)},
      {"Work", formatted("about {} tokens in {} {}", with_commas(plan.target_tokens), with_commas(plan.rounds),
                         plan.rounds == 1 ? "round" : "rounds")},
      {"Steps", formatted("{}, each on a batch of {} rows ({} tokens)", with_commas(plan.steps),
                          with_commas(plan.batch_rows), with_commas(plan.batch_tokens))},
      {"Crowd", plan.devices >= plan.volunteers
                    ? formatted("{} at once", plan.devices)
                    : formatted("{} of {} at once, which is fastest; the others audit, or wait their turn",
                                plan.devices, with_commas(plan.volunteers))},
      {"A volunteer", formatted("{} of GPU memory, {} of disk, and {} of traffic, of which {} at first",
                                as_size(plan.gpu_memory_bytes), as_size(plan.volunteer_disk_bytes),
                                as_size(plan.volunteer_traffic_bytes), as_size(plan.first_download_bytes))},
      {"Your server",
       formatted("{} of disk and {} of memory", as_size(plan.server_disk_bytes), as_size(plan.server_memory_bytes))},
      {"Your traffic",
       formatted("{} sent and {} received", as_size(plan.owner_sent_bytes), as_size(plan.owner_received_bytes))},
      {"Duration", formatted("about {} with mid-range cards and your uplink of {} Mbit/s; one such card alone, {}",
                             as_duration(plan.crowd_seconds), plan.uplink_mbit, as_duration(plan.alone_seconds))},
      {"Speed-up", formatted("{:.1f} times one card", plan.alone_seconds / plan.crowd_seconds)},
      {"Bottleneck", formatted("{}. {}", name_for_owner(plan.bottleneck), plan.remedy)}};
  if (plan.prompts > 0) {
    lines.at(2) = {"Prompts", formatted("about {}", with_commas(plan.prompts))};
    if (plan.trained_parameters == 0)
      lines.at(1).second = formatted("at most {} tokens of answers", with_commas(plan.target_tokens));
  }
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
    lines.emplace_back(
        "Tip", "One such card alone is faster than this crowd, because transfers take longer than the crowd saves.");
  }
  return lines;
}

}  // namespace lullwork
