// Jobs as JSON. Reading checks every field, since a job may come from a stranger's server.
#pragma once

#include "core/base/json.h"
#include "core/jobs/job.h"
#include "core/jobs/job_output.h"

namespace lullwork {

Json shape_to_json(const ModelShape& shape);
ModelShape shape_from_json(const Json& json);
Json model_to_json(const ModelRef& model);
ModelRef model_from_json(const Json& json);
Json mixing_to_json(const Mixing& mixing);
Mixing mixing_from_json(const Json& json);

Json job_to_json(const Job& job);
Job job_from_json(const Json& json);
std::string job_to_text(const Job& job);
Job job_from_text(std::string_view text);

// Its fields lie beside others. Where they are absent, it is the whole model.
Json share_to_json(const ModelPartition& share);
ModelPartition share_fields(const Json& json, const ModelShape& shape);
// Reads the object under `key`.
Scores scores_field(const Json& json, const char* key);
std::optional<Hash> optional_hash_field(const Json& json, const char* key);

// Empty if the field is absent.
std::vector<Hash> hashes_field(const Json& json, const char* key);

}  // namespace lullwork
