// The kinds of job whose result is a delta share these checks on it.
#pragma once

#include "core/jobs/job_kind.h"
#include "core/jobs/optimiser_settings.h"

namespace lullwork {

// Throws an Error if the blob "delta" has another layout, or moves a weight absurdly far.
void check_delta(const JobOutput& output, const Layout& layout);
// The norm of an honest delta is about proportional to this.
double summed_learning_rates(const std::vector<double>& rate_scales, const OptimiserSettings& optimiser);
Fingerprint fingerprint_of_delta(const JobOutput& output, uint64_t secret);
// `steps` counts the optimiser steps behind each delta.
Comparison compare_deltas(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines,
                          int64_t steps);

// A claimed delta is judged by these measurements against a replay.
struct DeltaMetrics {
  double cosine = 1;
  // These two ratios are the claimed value divided by the replayed one.
  double norm_ratio = 1;
  double peak_ratio = 1;
  // This is the larger norm divided by the smaller, for the tensor whose norms differ most.
  double worst_tensor_ratio = 1;
};

DeltaMetrics delta_metrics(const Fingerprint& claimed, const Fingerprint& replayed);

}  // namespace lullwork
