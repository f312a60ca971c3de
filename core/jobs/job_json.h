// Converts jobs to and from JSON. Reading checks every field, since a job may come from a stranger's server.
#pragma once

#include "core/base/json.h"
#include "core/jobs/job.h"

namespace lullwork {

Json shape_to_json(const ModelShape& shape);
ModelShape shape_from_json(const Json& json);

Json job_to_json(const Job& job);
Job job_from_json(const Json& json);
std::string job_to_text(const Job& job);
Job job_from_text(std::string_view text);

// A partition's fields lie beside other fields of the same object. If they are absent, the partition is the whole
// model.
Json partition_to_json(const ModelPartition& partition);
ModelPartition partition_fields(const Json& json, const ModelShape& shape);

// Throws NotFinite if a score is null, which is how JSON writers spell NaN and infinity.
Scores scores_field(const Json& json, const char* key);
std::optional<Hash> optional_hash_field(const Json& json, const char* key);
// Returns an empty list if the field is absent.
std::vector<Hash> hashes_field(const Json& json, const char* key);

}  // namespace lullwork
