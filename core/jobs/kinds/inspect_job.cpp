#include "core/jobs/kinds/inspect_job.h"

#include <nlohmann/json.hpp>

#include "core/jobs/job_fields.h"

namespace lullwork {

Json InspectJob::to_json() const { return {{"model", model_to_json(model)}, {"rows", rows_to_json(rows)}}; }

InspectJob InspectJob::from_json(const Json& json) { return {model_field(json), rows_field(json)}; }

}  // namespace lullwork
