// What the files that turn jobs into JSON share.
#pragma once

#include "core/jobs/job_json.h"

namespace lullwork {

constexpr size_t max_job_list = 65536;

// Refuses a routing.
ModelRef model_field(const Json& job);
Json rows_to_json(const Rows& rows);
Rows rows_field(const Json& job, const char* key = "rows");
Json optimiser_to_json(const OptimiserSettings& settings);
OptimiserSettings optimiser_field(const Json& job);
// False if the field is absent.
// Everything, if the field "trainable" is absent.
std::vector<std::string> trainable_field(const Json& json);

// In stepwise_json.cpp.
Json fields_of(const PassJob& job);
Json fields_of(const StepJob& job);
Json fields_of(const EsEvaluateJob& job);
Json fields_of(const EsUpdateJob& job);
PassJob read_pass(const Json& json);
StepJob read_step(const Json& json);
EsEvaluateJob read_probe(const Json& json);
EsUpdateJob read_nudge(const Json& json);

}  // namespace lullwork
