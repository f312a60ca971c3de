#include "core/jobs/tolerances.h"

#include <algorithm>

namespace lullwork {
namespace {

// A result whose cosine distance from a replay exceeds this never passes, because work on other rows can be as near.
constexpr double max_passing_distance = 0.45;

}  // namespace

double times_apart(double one, double other) { return one == other ? 1 : std::max(one, other) / std::min(one, other); }

Comparison::Finding finding_for(double difference, double same_up_to, double different_from) {
  if (difference <= same_up_to) return Comparison::Finding::same;
  return difference < different_from ? Comparison::Finding::unclear : Comparison::Finding::different;
}

// Two errors of the honest size, in unrelated directions, give the square of the honest cosine.
Comparison::Finding finding_for_direction(MeasuredCosines cosines, const DirectionLimits& limits) {
  const double honest = std::clamp(cosines.honest, 0.0, 1.0);
  const double same_up_to = std::min(std::max(limits.same_up_to, 1.25 * (1 - honest)), max_passing_distance);
  return finding_for(1 - cosines.claimed, same_up_to,
                     std::max(limits.different_from, 1 - (honest * honest) + limits.margin));
}

Fingerprint fingerprint_of_scores(const Scores& scores, const std::vector<std::string>& names) {
  Fingerprint fingerprint;
  for (const std::string& name : names)
    fingerprint.norms.push_back(static_cast<float>(std::clamp(scores.at(name), -1e30, 1e30)));
  return fingerprint;
}

}  // namespace lullwork
