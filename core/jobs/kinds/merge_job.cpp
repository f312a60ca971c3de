#include "core/jobs/kinds/merge_job.h"

#include <nlohmann/json.hpp>

#include "core/jobs/job_fields.h"

namespace lullwork {

Json MergeJob::to_json() const { return {{"model", model_to_json(model)}}; }

MergeJob MergeJob::from_json(const Json& json) { return {model_field(json)}; }

}  // namespace lullwork
