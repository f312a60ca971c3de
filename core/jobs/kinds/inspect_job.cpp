#include "core/jobs/kinds/inspect_job.h"

#include <nlohmann/json.hpp>

#include "core/jobs/job_fields.h"

namespace lullwork {

Json InspectJob::to_json() const {
  Json json = {{"model", model_to_json(model)}, {"rows", rows_to_json(rows)}};
  if (preference_beta > 0) json["preference_beta"] = preference_beta;
  return json;
}

InspectJob InspectJob::from_json(const Json& json) {
  const ModelRef model = model_field(json);
  return {model, rows_field(json), preference_beta_field(json, model)};
}

}  // namespace lullwork
