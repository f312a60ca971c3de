#include "core/jobs/kinds/evaluate_job.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/job_json.h"
#include "core/jobs/tolerances.h"

namespace lullwork {

Json EvaluateJob::to_json() const {
  Json json = {{"model", model_to_json(model)}, {"rows", rows_to_json(rows)}};
  if (subtracted_delta) json["less_delta"] = *subtracted_delta;
  if (counts_matches) json["counts_matches"] = true;
  if (preference_beta > 0) json["preference_beta"] = preference_beta;
  if (lists_losses) json["lists_losses"] = true;
  return json;
}

EvaluateJob EvaluateJob::from_json(const Json& json) {
  const ModelRef model = routable_model_field(json);
  return {model,
          rows_field(json),
          optional_hash_field(json, "less_delta"),
          flag_field(json, "counts_matches"),
          preference_beta_field(json, model),
          flag_field(json, "lists_losses")};
}

Fingerprint EvaluateJob::fingerprint(const JobOutput& output, uint64_t /*secret*/) {
  return fingerprint_of_scores(output.scores, {"loss"});
}

Comparison EvaluateJob::compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines /*cosines*/) {
  const double loss = claimed.norms.at(0);
  const double true_loss = replayed.norms.at(0);
  return {finding_for(std::abs(loss - true_loss) / std::max(0.1, std::abs(true_loss)), 0.01, 0.03),
          formatted("loss {:.4f} against {:.4f}", loss, true_loss)};
}

}  // namespace lullwork
