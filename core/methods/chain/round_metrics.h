// Derives a round's training figures from the results that were aggregated in it.
#pragma once

#include "core/methods/chain/state.h"

namespace lullwork {

// Returns those of a result's scores that the figures need.
Scores training_scores(const ResultArrived& result);

// Volunteers report their own loss and gradient norm, so each figure is a median, weighted by tokens. `rate_scales` are
// those of the round's steps.
std::vector<Metric> round_metrics(int64_t round, const HeldResults& results, const OptimiserSettings& optimiser,
                                  const std::vector<double>& rate_scales);

}  // namespace lullwork
