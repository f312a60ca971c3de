// Decides whether rollouts came from the model and the seed that were assigned, given what one forward pass over them
// has measured. Honest devices round differently, and so deviate a little.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

// A token's gap is how far its logit plus noise lies below the largest such sum. It is zero if the verifier would have
// sampled the same token.
struct RolloutDeviation {
  double tokens = 0;
  double worst_gap = 0;
  double summed_gap = 0;
  // This is the root mean square of the errors in the claimed log-probabilities, in units of logits.
  double log_prob_error = 0;
};

// `spread` is the root mean square by which two honest precisions differ in the log-probabilities of these tokens. It
// widens the limits, and is zero where it has not been measured.
Comparison judge_deviation(const RolloutDeviation& deviation, double spread = 0);

}  // namespace lullwork
