#include "core/jobs/kinds/es_evaluate_job.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/tolerances.h"
#include "core/tensors/updates/evolution_strategies.h"

namespace lullwork {

Json EsEvaluateJob::to_json() const {
  return {{"model", model_to_json(model)},
          {"rows", rows_to_json(rows)},
          {"seed", seed},
          {"pairs", pairs},
          {"sigma", sigma},
          {"counts_matches", counts_matches}};
}

EsEvaluateJob EsEvaluateJob::from_json(const Json& json) {
  EsEvaluateJob job{.model = plain_model_field(json),
                    .rows = rows_field(json),
                    .seed = integer_field(json, "seed"),
                    .sigma = number_field(json, "sigma", 1e-9, 10),
                    .counts_matches = flag_field(json, "counts_matches")};
  for (const Json& pair : array_field(json, "pairs", max_evaluated_pairs))
    job.pairs.push_back(as_integer(pair, "pairs", 0, max_noise_pairs - 1));
  if (job.pairs.empty()) fail("The job names no pairs.");
  return job;
}

ExpectedOutput EsEvaluateJob::expected_output() const {
  ExpectedOutput expected;
  for (size_t i = 0; i < 2 * pairs.size(); ++i) expected.scores.push_back(std::to_string(i));
  return expected;
}

Fingerprint EsEvaluateJob::fingerprint(const JobOutput& output, uint64_t /*secret*/) const {
  return fingerprint_of_scores(output.scores, expected_output().scores);
}

// Only the differences between the scores move the model, and they are far smaller than the scores themselves. So the
// mean and the deviations from it are judged separately.
Comparison EsEvaluateJob::compare(const Fingerprint& claimed, const Fingerprint& replayed,
                                  MeasuredCosines /*cosines*/) const {
  const std::vector<float>& scores = claimed.norms;
  const std::vector<float>& true_scores = replayed.norms;
  const auto count = static_cast<double>(true_scores.size());
  const double true_mean = std::reduce(true_scores.begin(), true_scores.end(), 0.0) / count;
  const double shift = (std::reduce(scores.begin(), scores.end(), 0.0) / count) - true_mean;
  double squared_error = 0;
  double variance = 0;
  for (size_t i = 0; i < true_scores.size(); ++i) {
    squared_error += std::pow(scores.at(i) - true_scores[i] - shift, 2) / count;
    variance += std::pow(true_scores[i] - true_mean, 2) / count;
  }
  // Rounding alone may change a score by this much. When matches are counted, a near tie decides a whole answer.
  const double rounding = counts_matches ? 0.05 : 0.002 * std::max(1.0, true_mean);
  const double relative_error = std::sqrt(squared_error) / std::max(std::sqrt(variance), rounding);
  return {std::max(finding_for(relative_error, 0.35, 0.7), finding_for(std::abs(shift) / rounding, 5, 15)),
          formatted("the scores differ by {:.2f} of their spread, and their mean by {:.4f}", relative_error, shift)};
}

}  // namespace lullwork
