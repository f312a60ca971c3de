#include "core/jobs/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

using Finding = Comparison::Finding;

// At least 1.
double times_apart(double one, double other) { return one == other ? 1 : std::max(one, other) / std::min(one, other); }

Finding finding_for(double difference, double same_up_to, double different_from) {
  if (difference <= same_up_to) return Finding::same;
  return difference < different_from ? Finding::unclear : Finding::different;
}

// Limits on 1 minus the cosine. They are the narrowest that apply, whatever a referee measures.
struct DirectionLimits {
  double same_up_to = 0;
  double different_from = 0;
  // How far beyond the honest spread a result must lie to be called different.
  double margin = 0;
};

// A result that is further than this from a replay never passes, because work on other rows can be as near.
constexpr double furthest_pass = 0.45;

// One pass gathers no rounding errors from step to step.
constexpr DirectionLimits pass_limits{0.02, 0.05, 0.03};

// Rounding errors grow with each step. docs/measurements.md has the measurements behind these limits.
DirectionLimits limits_for(const TrainJob& job) {
  constexpr double margin = 0.07;
  const double drift = 0.07 + (0.002 * static_cast<double>(job.steps()));
  return {drift, drift + margin, margin};
}

// `honest_cosine` is that of two honest results. Two errors of that size, in unrelated directions, give its square.
Finding finding_for_direction(double cosine, double honest_cosine, const DirectionLimits& limits) {
  const double honest = std::clamp(honest_cosine, 0.0, 1.0);
  const double same_up_to = std::min(std::max(limits.same_up_to, 1.25 * (1 - honest)), furthest_pass);
  return finding_for(1 - cosine, same_up_to, std::max(limits.different_from, 1 - (honest * honest) + limits.margin));
}

// A pass has a stretch of the sketch for each of its blobs, and the blob that agrees least counts.
double cosine_of(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  if (std::holds_alternative<TrainJob>(job)) return cosine_similarity(claimed.sketch, replayed.sketch);
  if (!std::holds_alternative<PassJob>(job)) return 1;
  const size_t stretch = replayed.sketch.size() / replayed.sizes.size();
  double cosine = 1;
  for (size_t blob = 0; blob < replayed.sizes.size(); ++blob) {
    if (claimed.sizes.at(blob) == 0 && replayed.sizes[blob] == 0) continue;
    cosine = std::min(cosine, cosine_similarity(std::span(claimed.sketch).subspan(blob * stretch, stretch),
                                       std::span(replayed.sketch).subspan(blob * stretch, stretch)));
  }
  return cosine;
}

struct Direction {
  double cosine = 1;
  double honest_cosine = 1;
};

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

Comparison compare_deltas(const TrainJob& job, const Fingerprint& claimed, const Fingerprint& replayed,
                          Direction direction) {
  // With rates of zero, nothing moves.
  if (claimed.peak() == 0 && replayed.peak() == 0) return {Finding::same, "both are zero"};
  const auto [cosine, honest_cosine] = direction;
  const DeltaFigures figures = delta_figures(claimed, replayed);
  const Finding worst =
      std::max({finding_for_direction(cosine, honest_cosine, limits_for(job)),
                finding_for(times_apart(figures.size, 1), 1.1, 1.25), finding_for(figures.furthest_tensor, 1.5, 3),
                finding_for(times_apart(figures.largest_value, 1), 2, 4)});
  return {worst, formatted("cosine {:.2f}, size {:.2f} times, largest value {:.2f} times", cosine, figures.size,
                           figures.largest_value)};
}

Comparison compare_passes(const Fingerprint& claimed, const Fingerprint& replayed, Direction direction) {
  const auto [cosine, honest_cosine] = direction;
  double apart = 1;
  for (size_t blob = 0; blob < replayed.sizes.size(); ++blob)
    apart = std::max(apart, times_apart(claimed.sizes.at(blob), replayed.sizes[blob]));
  return {std::max(finding_for_direction(cosine, honest_cosine, pass_limits), finding_for(apart, 1.05, 1.15)),
          formatted("cosine {:.3f}, sizes {:.2f} times apart", cosine, apart)};
}

// Only the differences between the scores move the model, and they are far smaller than the scores.
Comparison compare_probes(const EsEvaluateJob& job, const std::vector<float>& claimed, const std::vector<float>& replayed) {
  const auto count = static_cast<double>(replayed.size());
  const double true_mean = std::reduce(replayed.begin(), replayed.end(), 0.0) / count;
  const double shift = (std::reduce(claimed.begin(), claimed.end(), 0.0) / count) - true_mean;
  double error = 0;
  double spread = 0;
  for (size_t at = 0; at < replayed.size(); ++at) {
    error += std::pow(claimed.at(at) - replayed[at] - shift, 2) / count;
    spread += std::pow(replayed[at] - true_mean, 2) / count;
  }
  // What rounding alone may change: a near tie decides a whole answer.
  const double rounding = job.counts_matches ? 0.05 : 0.002 * std::max(1.0, true_mean);
  const double share = std::sqrt(error) / std::max(std::sqrt(spread), rounding);
  return {std::max(finding_for(share, 0.35, 0.7), finding_for(std::abs(shift) / rounding, 5, 15)),
          formatted("the scores differ by {:.2f} of their spread, and their mean by {:.4f}", share, shift)};
}

Comparison compare_given(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed, Direction direction) {
  if (const auto* const train = std::get_if<TrainJob>(&job))
    return compare_deltas(*train, claimed, replayed, direction);
  if (std::holds_alternative<PassJob>(job)) return compare_passes(claimed, replayed, direction);
  if (const auto* const probe = std::get_if<EsEvaluateJob>(&job))
    return compare_probes(*probe, claimed.sizes, replayed.sizes);
  const double loss = claimed.sizes.at(0);
  const double true_loss = replayed.sizes.at(0);
  return {finding_for(std::abs(loss - true_loss) / std::max(0.1, std::abs(true_loss)), 0.01, 0.03),
          formatted("loss {:.4f} against {:.4f}", loss, true_loss)};
}

float bounded(double score) { return static_cast<float>(std::clamp(score, -1e30, 1e30)); }

}  // namespace

Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret) {
  if (std::holds_alternative<TrainJob>(job)) return fingerprint_of(CodedDelta(output.blobs.at("delta")), secret);
  if (const auto* const pass = std::get_if<PassJob>(&job)) {
    std::vector<PackedTensors> blobs;
    for (const auto& [name, layout] : pass->output_layouts()) blobs.emplace_back(output.blobs.at(name));
    return fingerprint_of(blobs, static_cast<uint32_t>((2 * pass->model.first_layer) + (pass->backward ? 1 : 0)),
                          secret);
  }
  if (std::holds_alternative<EvaluateJob>(job)) return {.sizes = {bounded(output.scores.at("loss"))}};
  Fingerprint scores;
  for (const std::string& name : expected_output(job).scores) scores.sizes.push_back(bounded(output.scores.at(name)));
  return scores;
}

double copy_likeness(const Job& job) {
  // The gradients of two large batches can be much alike.
  if (std::holds_alternative<PassJob>(job)) return 0.9999;
  // So can the changes to a few tensors while the rest stand still: a head alone has one best answer.
  const auto* const train = std::get_if<TrainJob>(&job);
  return train != nullptr && train->trainable != ModelPartition().trainable ? 0.995 : 0.95;
}

double stride_of(const Job& job) {
  // A sum of gradients grows with its rows where they agree, and with their square root where they are noise.
  if (const auto* const pass = std::get_if<PassJob>(&job))
    return std::pow(static_cast<double>(row_count(pass->rows)), 0.75);
  const auto* const train = std::get_if<TrainJob>(&job);
  if (train == nullptr) return 0;
  return std::accumulate(train->rate_scales.begin(), train->rate_scales.end(), 0.0) *
         std::max(train->optimiser.muon_rate, train->optimiser.adam_rate);
}

DeltaFigures delta_figures(const Fingerprint& claimed, const Fingerprint& replayed) {
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : HUGE_VAL; };
  return {cosine_similarity(claimed.sketch, replayed.sketch), ratio(claimed.size(), replayed.size()),
          ratio(claimed.peak(), replayed.peak()), furthest_tensor(claimed, replayed)};
}

Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  return compare_given(job, claimed, replayed, {cosine_of(job, claimed, replayed)});
}

std::string second_replay_precision(std::string_view first_precision) {
  return first_precision == "bf16" ? "fp32" : "bf16";
}

std::optional<Comparison> judge(const Job& job, const Fingerprint& claimed, const Replays& replays) {
  const double cosine = cosine_of(job, claimed, replays.first);
  if (!replays.second) {
    const Comparison narrowest = compare_given(job, claimed, replays.first, {cosine, 1});
    const Comparison widest = compare_given(job, claimed, replays.first, {cosine, 0});
    return narrowest.finding == widest.finding ? std::optional(narrowest) : std::nullopt;
  }
  // Both replays are honest, so the nearer one counts.
  const Direction direction{std::max(cosine, cosine_of(job, claimed, *replays.second)),
                            cosine_of(job, *replays.second, replays.first)};
  Comparison comparison = compare_given(job, claimed, replays.first, direction);
  comparison.detail += formatted("; two honest replays have a cosine of {:.3f}", direction.honest_cosine);
  return comparison;
}

}  // namespace lullwork
