#include "core/jobs/kinds/pack_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"

namespace lullwork {

Json PackJob::to_json() const { return {{"parts", parts}}; }

PackJob PackJob::from_json(const Json& json) {
  PackJob job{hashes_field(json, "parts")};
  if (job.parts.empty()) fail("The job names no parts.");
  return job;
}

}  // namespace lullwork
