#include "core/jobs/kinds/reward_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/job_json.h"

namespace lullwork {

Json RewardJob::to_json() const {
  return {{"unit", unit},
          {"rollouts", rollouts},
          {"prompts", rows_to_json(prompts)},
          {"first_number", first_number},
          {"records", records},
          {"keeps", name_of(keeps)},
          {"sample_size", sample_size}};
}

RewardJob RewardJob::from_json(const Json& json) {
  const std::optional<KeptRollouts> keeps = enum_named<KeptRollouts>(text_field(json, "keeps"));
  if (!keeps) fail("The field \"keeps\" must be none, informative or all.");
  RewardJob job{.unit = integer_field(json, "unit"),
                .rollouts = hash_field(json, "rollouts"),
                .prompts = rows_field(json, "prompts"),
                .first_number = integer_field(json, "first_number"),
                .records = hashes_field(json, "records"),
                .keeps = *keeps,
                .sample_size = integer_field(json, "sample_size")};
  if (job.records.size() != job.prompts.size()) fail("The job needs one blob of records for each range of prompts.");
  return job;
}

}  // namespace lullwork
