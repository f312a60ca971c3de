#include "core/jobs/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"

namespace lullwork {
namespace {

using Finding = Comparison::Finding;

// At least 1.
double times_apart(double one, double other) { return one == other ? 1 : std::max(one, other) / std::min(one, other); }

Finding finding_for(double difference, double same_up_to, double different_from) {
  if (difference <= same_up_to) return Finding::same;
  return difference < different_from ? Finding::unclear : Finding::different;
}

// The sketch cannot see a tensor's scale. One that hardly moves is mostly rounding error, which differs between
// devices.
double furthest_tensor(const Fingerprint& claimed, const Fingerprint& replayed) {
  const double least = replayed.size() / 4;
  double furthest = 1;
  for (size_t at = 0; at < replayed.sizes.size(); ++at)
    furthest = std::max(furthest, times_apart(std::max<double>(least, claimed.sizes.at(at)),
                                              std::max<double>(least, replayed.sizes[at])));
  return furthest;
}

Comparison compare_deltas(const TrainJob& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  // With rates of zero, nothing moves.
  if (claimed.peak() == 0 && replayed.peak() == 0) return {Finding::same, "both are zero"};
  const double cosine = likeness(claimed.sketch, replayed.sketch);
  // Rounding errors grow with each step. docs/security.md has the measurements behind these limits.
  const double drift = 0.07 + (0.002 * static_cast<double>(job.steps()));
  const Finding worst = std::max({finding_for(1 - cosine, std::min(drift, 0.45), drift + 0.07),
                                  finding_for(times_apart(claimed.size(), replayed.size()), 1.1, 1.25),
                                  finding_for(furthest_tensor(claimed, replayed), 1.5, 3),
                                  finding_for(times_apart(claimed.peak(), replayed.peak()), 2, 4)});
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : HUGE_VAL; };
  return {worst, formatted("cosine {:.2f}, size {:.2f} times, largest value {:.2f} times", cosine,
                           ratio(claimed.size(), replayed.size()), ratio(claimed.peak(), replayed.peak()))};
}

}  // namespace

Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret) {
  if (std::holds_alternative<TrainJob>(job)) return fingerprint_of(CodedDelta(output.blobs.at("delta")), secret);
  return {.sizes = {static_cast<float>(std::clamp(output.scores.at("loss"), -1e30, 1e30))}};
}

double stride_of(const Job& job) {
  const auto* const train = std::get_if<TrainJob>(&job);
  if (train == nullptr) return 0;
  return std::accumulate(train->rate_scales.begin(), train->rate_scales.end(), 0.0) *
         std::max(train->optimiser.muon_rate, train->optimiser.adam_rate);
}

Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  if (const auto* const train = std::get_if<TrainJob>(&job)) return compare_deltas(*train, claimed, replayed);
  const double loss = claimed.sizes.at(0);
  const double true_loss = replayed.sizes.at(0);
  return {finding_for(std::abs(loss - true_loss) / std::max(0.1, std::abs(true_loss)), 0.01, 0.03),
          formatted("loss {:.4f} against {:.4f}", loss, true_loss)};
}

}  // namespace lullwork
