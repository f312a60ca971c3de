#include "core/jobs/delta_results.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/jobs/tolerances.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

// This limit is far above any honest step, and low enough that aggregation cannot overflow.
constexpr float max_delta_magnitude = 65536;

// Rounding errors grow with each step. docs/measurements.md has the measurements behind these limits.
DirectionLimits delta_direction_limits(int64_t steps) {
  constexpr double margin = 0.07;
  const double drift = 0.07 + (0.002 * static_cast<double>(steps));
  return {drift, drift + margin, margin};
}

// The sketch cannot see a tensor's scale, so the norms are compared too. Small norms are raised to a floor, because a
// tensor that hardly moves holds mostly rounding error, which differs between devices.
double worst_tensor_ratio(const Fingerprint& claimed, const Fingerprint& replayed) {
  const double min_norm = replayed.norm() / 4;
  double worst = 1;
  for (size_t i = 0; i < replayed.norms.size(); ++i) {
    worst = std::max(worst, times_apart(std::max<double>(min_norm, claimed.norms.at(i)),
                                        std::max<double>(min_norm, replayed.norms[i])));
  }
  return worst;
}

}  // namespace

void check_delta(const JobOutput& output, const Layout& layout) {
  const CodedDelta delta(output.blobs.at("delta"));
  require_layout(delta.layout(), layout, "delta");
  if (delta.largest_magnitude() > max_delta_magnitude) {
    fail("The delta moves a weight by {}, and the limit is {}.", delta.largest_magnitude(), max_delta_magnitude);
  }
}

double summed_learning_rates(const std::vector<double>& rate_scales, const OptimiserSettings& optimiser) {
  return std::accumulate(rate_scales.begin(), rate_scales.end(), 0.0) *
         std::max(optimiser.muon_rate, optimiser.adam_rate);
}

Fingerprint fingerprint_of_delta(const JobOutput& output, uint64_t secret) {
  return fingerprint_of(CodedDelta(output.blobs.at("delta")), secret);
}

Comparison compare_deltas(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines,
                          int64_t steps) {
  // With learning rates of zero, no weight moves.
  if (claimed.peak() == 0 && replayed.peak() == 0) return {Comparison::Finding::same, "both are zero"};
  const DeltaMetrics metrics = delta_metrics(claimed, replayed);
  const Comparison::Finding worst = std::max({finding_for_direction(cosines, delta_direction_limits(steps)),
                                              finding_for(times_apart(metrics.norm_ratio, 1), 1.1, 1.25),
                                              finding_for(metrics.worst_tensor_ratio, 1.5, 3),
                                              finding_for(times_apart(metrics.peak_ratio, 1), 2, 4)});
  return {worst, formatted("cosine {:.2f}, size {:.2f} times, largest value {:.2f} times", cosines.claimed,
                           metrics.norm_ratio, metrics.peak_ratio)};
}

DeltaMetrics delta_metrics(const Fingerprint& claimed, const Fingerprint& replayed) {
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : HUGE_VAL; };
  return {cosine_similarity(claimed.sketch, replayed.sketch), ratio(claimed.norm(), replayed.norm()),
          ratio(claimed.peak(), replayed.peak()), worst_tensor_ratio(claimed, replayed)};
}

}  // namespace lullwork
