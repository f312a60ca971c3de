// The kinds of job share these helpers to decide how far a result may differ from a replay.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

// Returns the larger number divided by the smaller, which is at least 1.
double times_apart(double one, double other);

Comparison::Finding finding_for(double difference, double same_up_to, double different_from);

// These limits apply to 1 minus the cosine similarity. A referee's measurements can only widen them.
struct DirectionLimits {
  double same_up_to = 0;
  double different_from = 0;
  // A result must lie this far beyond the honest spread to be called different.
  double margin = 0;
};

Comparison::Finding finding_for_direction(MeasuredCosines cosines, const DirectionLimits& limits);

// Makes the fingerprint of a result that has only scores. Its `norms` hold the named scores, in that order.
Fingerprint fingerprint_of_scores(const Scores& scores, const std::vector<std::string>& names);

}  // namespace lullwork
