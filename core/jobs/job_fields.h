// Reads and writes the JSON fields that several kinds of job have in common.
#pragma once

#include "core/jobs/model_ref.h"
#include "core/jobs/optimiser_settings.h"
#include "core/jobs/rows.h"

namespace lullwork {

// Returns the field "preference_beta", or zero if it is absent. DPO's reference is the model without its adapter.
double preference_beta_field(const Json& json, const ModelRef& model);

// A list of row ranges, deltas or gradients may have this many entries.
constexpr size_t max_job_list = 65536;

// All three read the field "model". The first accepts any model, the second refuses a routing, and the third refuses a
// blend as well.
ModelRef routable_model_field(const Json& job);
ModelRef model_field(const Json& job);
ModelRef plain_model_field(const Json& job);

Json rows_to_json(const Rows& rows);
Rows rows_field(const Json& job, const char* key = "rows");
Json optimiser_to_json(const OptimiserSettings& settings);
OptimiserSettings optimiser_field(const Json& job);
// A job has this field exactly if its optimiser takes linear steps.
std::optional<Hash> token_counts_field(const Json& job, const OptimiserSettings& optimiser);
// If the field "trainable" is absent, every tensor is trainable.
std::vector<std::string> trainable_field(const Json& json);
std::vector<double> rate_scales_field(const Json& job, size_t max_steps);
// Returns no ids if the field is absent.
std::vector<uint32_t> token_ids_field(const Json& json, const char* key, const ModelShape& shape);
// Throws an Error unless there is at least one step, and every step gets the same number of rows.
void require_even_steps(const Rows& rows, int64_t steps);

}  // namespace lullwork
