#include "core/jobs/job_fields.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int64_t max_rows_in_range = 4'000'000;

struct OptimiserField {
  const char* key;
  double OptimiserSettings::* member;
  double max;
};
constexpr std::array<OptimiserField, 8> optimiser_fields = {
    {{"muon_rate", &OptimiserSettings::muon_rate, 10},
     {"muon_momentum", &OptimiserSettings::muon_momentum, 0.9999},
     {"muon_decay", &OptimiserSettings::muon_decay, 10},
     {"adam_rate", &OptimiserSettings::adam_rate, 10},
     {"adam_beta1", &OptimiserSettings::adam_beta1, 0.9999},
     {"adam_beta2", &OptimiserSettings::adam_beta2, 0.9999},
     {"adam_decay", &OptimiserSettings::adam_decay, 10},
     {"gradient_clip", &OptimiserSettings::gradient_clip, 1e6}}};

}  // namespace

ModelRef routable_model_field(const Json& job) { return model_from_json(object_field(job, "model")); }

ModelRef model_field(const Json& job) {
  ModelRef model = routable_model_field(job);
  if (model.routing) fail("Only evaluating and generating can route among experts.");
  return model;
}

ModelRef plain_model_field(const Json& job) {
  ModelRef model = model_field(job);
  if (model.blend) fail("A job of this kind cannot blend models.");
  return model;
}

Json rows_to_json(const Rows& rows) {
  Json json = Json::array();
  for (const RowRange& range : rows) {
    json.push_back({{"shard", range.shard}, {"first", range.first}, {"count", range.count}});
  }
  return json;
}

Rows rows_field(const Json& job, const char* key) {
  Rows rows;
  for (const Json& range : array_field(job, key, max_job_list)) {
    rows.push_back({hash_field(range, "shard"), integer_field(range, "first", 0, max_rows_in_range),
                    integer_field(range, "count", 1, max_rows_in_range)});
  }
  if (rows.empty()) fail("The job names no rows.");
  return rows;
}

Json optimiser_to_json(const OptimiserSettings& settings) {
  Json json;
  for (const OptimiserField& field : optimiser_fields) json[field.key] = settings.*field.member;
  if (settings.table_rate > 0) json["table_rate"] = settings.table_rate;
  return json;
}

OptimiserSettings optimiser_field(const Json& job) {
  OptimiserSettings settings;
  for (const OptimiserField& field : optimiser_fields)
    settings.*field.member = number_field(object_field(job, "optimiser"), field.key, 0, field.max);
  if (has_field(job.at("optimiser"), "table_rate"))
    settings.table_rate = number_field(job.at("optimiser"), "table_rate", 0, 10);
  return settings;
}

std::optional<Hash> token_counts_field(const Json& job, const OptimiserSettings& optimiser) {
  return optimiser.table_rate > 0 ? std::optional(hash_field(job, "token_counts")) : std::nullopt;
}

std::vector<std::string> trainable_field(const Json& json) {
  if (!has_field(json, "trainable")) return {""};
  std::vector<std::string> prefixes;
  for (const Json& prefix : array_field(json, "trainable", 4096)) prefixes.push_back(as_text(prefix, "trainable", 256));
  return prefixes;
}

std::vector<double> rate_scales_field(const Json& job, size_t max_steps) {
  std::vector<double> scales;
  for (const Json& scale : array_field(job, "rate_scales", max_steps))
    scales.push_back(as_number(scale, "rate_scales", 0, 1));
  return scales;
}

std::vector<uint32_t> token_ids_field(const Json& json, const char* key, const ModelShape& shape) {
  std::vector<uint32_t> ids;
  if (!has_field(json, key)) return ids;
  for (const Json& id : array_field(json, key, 1 << 20)) {
    ids.push_back(static_cast<uint32_t>(as_integer(id, key, 0, shape.vocabulary - 1)));
  }
  return ids;
}

void require_even_steps(const Rows& rows, int64_t steps) {
  if (steps == 0 || row_count(rows) % steps != 0)
    fail("The job's {} rows cannot be dealt evenly to its {} steps.", row_count(rows), steps);
}

double preference_beta_field(const Json& json, const ModelRef& model) {
  if (!has_field(json, "preference_beta")) return 0;
  if (!model.shape.has_adapter() || !model.shape.separate_documents || model.routing)
    fail("Preference pairs need one model with an adapter, whose documents are kept apart.");
  return number_field(json, "preference_beta", 1e-6, 100);
}

}  // namespace lullwork
