#include "core/owner/create/rollout_duration.h"

#include <algorithm>
#include <cmath>

namespace lullwork {

Duration estimate_rollout_duration(const ProjectSettings& settings, const PlanFacts& facts, double first_bytes,
                                   double uplink, double downlink) {
  // These shares are assumed where a project trains: of the rollouts that are worth training on, and of the devices
  // that train on them.
  constexpr double informative_share = 0.6;
  constexpr double learners_share = 0.2;
  const MethodSpec& method = *settings.method;
  const bool trains = method.traits().trains_weights;
  const WorkloadSizes sizes = sizes_of(method.workload(settings, facts.model_bytes));
  const auto devices = static_cast<double>(settings.volunteers);
  const auto tokens = static_cast<double>(settings.tokens);
  const double speed =
      facts.card_tokens_per_second > 0 ? facts.card_tokens_per_second : generated_tokens_per_second(settings.model);
  const double verified = settings.trust.checks ? settings.trust.audit_share : 0;
  const double rollout_bytes = tokens * bytes_per_rollout_token;
  const double updates = static_cast<double>(method.expected_rounds(settings) * sizes.update) * devices;
  const double sent = updates + (rollout_bytes * (verified + (trains ? informative_share : 0)));
  const double received = rollout_bytes + (2 * learners_share * updates);

  Duration duration{.devices = settings.volunteers,
                    .alone_seconds = tokens / speed / (trains ? 1 - learners_share : 1)};
  // The bottlenecks are in the order of their enumerators.
  const std::array seconds = {duration.alone_seconds * (1 + verified) / devices, sent / uplink, received / downlink};
  const auto* const slowest = std::ranges::max_element(seconds);
  duration.bottleneck = static_cast<Bottleneck>(slowest - seconds.begin());
  const double from_hub = facts.on_hub ? static_cast<double>(facts.model_bytes) / assumed_bytes_per_second : 0;
  duration.first_download_seconds = std::max(from_hub, first_bytes * devices / uplink);
  duration.transfer_seconds = duration.first_download_seconds + std::max(seconds[1], seconds[2]);
  duration.crowd_seconds = duration.first_download_seconds + *slowest;
  duration.owner_sent_bytes = std::llround(sent + (first_bytes * devices));
  duration.owner_received_bytes = std::llround(received);
  return duration;
}

}  // namespace lullwork
