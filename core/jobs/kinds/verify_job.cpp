#include "core/jobs/kinds/verify_job.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/tolerances.h"

namespace lullwork {
namespace {

// A fingerprint holds the scores in this order: the two sketches, and then the figures of each blob.
constexpr std::array sketch_names = {"log_probs", "log_sums"};
constexpr std::array figure_names = {"tokens", "worst_gap", "summed_gap", "log_prob_error"};

std::string numbered(const char* name, size_t number) { return formatted("{}.{}", name, number); }

std::vector<std::string> verification_score_names(size_t blobs) {
  std::vector<std::string> names;
  for (const char* const name : sketch_names) {
    for (size_t i = 0; i < PassSketches::size; ++i) names.push_back(numbered(name, i));
  }
  for (size_t blob = 0; blob < blobs; ++blob) {
    for (const char* const name : figure_names) names.push_back(numbered(name, blob));
  }
  return names;
}

double sketch_distance(const Fingerprint& one, const Fingerprint& other, size_t sketch) {
  double squares = 0;
  for (size_t i = sketch * PassSketches::size; i < (sketch + 1) * PassSketches::size; ++i)
    squares += std::pow(double{one.norms.at(i)} - other.norms.at(i), 2);
  return std::sqrt(squares / PassSketches::size);
}

}  // namespace

Scores VerifyJob::scores_for(const std::vector<RolloutDeviation>& deviations, const PassSketches& sketches) {
  std::vector<double> values(sketches.log_probs.begin(), sketches.log_probs.end());
  values.insert(values.end(), sketches.log_sums.begin(), sketches.log_sums.end());
  for (const auto& [tokens, worst_gap, summed_gap, log_prob_error] : deviations)
    values.insert(values.end(), {tokens, worst_gap, summed_gap, log_prob_error});
  Scores scores;
  for (const std::string& name : verification_score_names(deviations.size()))
    scores.emplace(name, values[scores.size()]);
  return scores;
}

RolloutDeviation VerifyJob::deviation_in(const Scores& scores, size_t blob) {
  const auto figure = [&](size_t i) { return scores.at(numbered(figure_names.at(i), blob)); };
  return {figure(0), figure(1), figure(2), figure(3)};
}

RolloutDeviation VerifyJob::deviation_in(const Fingerprint& fingerprint, size_t blob) {
  const size_t first = (sketch_names.size() * PassSketches::size) + (blob * figure_names.size());
  const auto figure = [&](size_t i) { return fingerprint.norms.at(first + i); };
  return {figure(0), figure(1), figure(2), figure(3)};
}

Json VerifyJob::to_json() const {
  return {
      {"model", model_to_json(model)}, {"rollouts", rollouts.to_json()}, {"temperature", temperature}, {"seed", seed}};
}

VerifyJob VerifyJob::from_json(const Json& json) {
  return {plain_model_field(json), RolloutSet::from_json(object_field(json, "rollouts"), max_verified_blobs),
          number_field(json, "temperature", 0, 100), integer_field(json, "seed")};
}

ExpectedOutput VerifyJob::expected_output() const {
  return {.scores = verification_score_names(rollouts.blobs.size())};
}

Fingerprint VerifyJob::fingerprint(const JobOutput& output, uint64_t /*secret*/) const {
  return fingerprint_of_scores(output.scores, expected_output().scores);
}

double VerifyJob::cosine(const Fingerprint& claimed, const Fingerprint& replayed) {
  return 1 - std::min(1.0, sketch_distance(claimed, replayed, 0));
}

// A verifier must have run the pass, and must neither cover for rollouts nor accuse them falsely.
Comparison VerifyJob::compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const {
  const double spread = 1 - cosines.honest;
  const Fingerprint zeros{.norms = std::vector<float>(replayed.norms.size())};
  const double error = sketch_distance(claimed, replayed, 1) / std::max(1.0, sketch_distance(zeros, replayed, 1));
  const double limit = std::max(0.02, spread / 2);
  Comparison::Finding finding = finding_for(error, limit, 3 * limit);
  int64_t contradicted = 0;
  for (size_t blob = 0; blob < rollouts.blobs.size(); ++blob) {
    const auto passes = [&](const Fingerprint& one) {
      return judge_deviation(deviation_in(one, blob)).finding == Comparison::Finding::same;
    };
    // The wider limits keep a borderline blob from counting against an honest verifier.
    const auto clearly_fails = [&](const Fingerprint& one) {
      return judge_deviation(deviation_in(one, blob), 0.05 + spread).finding == Comparison::Finding::different;
    };
    contradicted +=
        (passes(claimed) && clearly_fails(replayed)) || (passes(replayed) && clearly_fails(claimed)) ? 1 : 0;
  }
  if (contradicted > 0) finding = Comparison::Finding::different;
  return {finding, formatted("the logits are off by {:.1f}%, and {} of {} findings are contradicted", 100 * error,
                             contradicted, rollouts.blobs.size())};
}

}  // namespace lullwork
