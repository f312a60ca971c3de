#include "core/jobs/job_fields.h"

#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

constexpr int64_t max_rows_in_range = 4'000'000;

struct OptimiserField {
  const char* key;
  double OptimiserSettings::* member;
  double most;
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

ModelRef model_field(const Json& job) {
  ModelRef model = model_from_json(object_field(job, "model"));
  if (model.routing) fail("Only evaluating and generating can route among experts.");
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
    rows.push_back({hex_field(range, "shard"), integer_field(range, "first", 0, max_rows_in_range),
                    integer_field(range, "count", 1, max_rows_in_range)});
  }
  if (rows.empty()) fail("The job names no rows.");
  return rows;
}

Json optimiser_to_json(const OptimiserSettings& settings) {
  Json json;
  for (const OptimiserField& field : optimiser_fields) json[field.key] = settings.*field.member;
  return json;
}

OptimiserSettings optimiser_field(const Json& job) {
  OptimiserSettings settings;
  for (const OptimiserField& field : optimiser_fields)
    settings.*field.member = number_field(object_field(job, "optimiser"), field.key, 0, field.most);
  return settings;
}

Json share_to_json(const ModelPartition& share) {
  Json json = {{"trainable", share.trainable}};
  if (share.is_stage) json["stage"] = {{"first_layer", share.first_layer}, {"end_layer", share.end_layer}};
  return json;
}

ModelPartition share_fields(const Json& json, const ModelShape& shape) {
  ModelPartition share{trainable_field(json), has_field(json, "stage")};
  if (!share.is_stage) return share;
  const Json& stage = object_field(json, "stage");
  share.first_layer = integer_field(stage, "first_layer", 0, shape.layers - 1);
  share.end_layer = integer_field(stage, "end_layer", share.first_layer + 1, shape.layers);
  if (shape.has_adapter() && share.end_layer - share.first_layer < shape.layers)
    fail("A model with an adapter cannot be cut into stages.");
  return share;
}

std::vector<std::string> trainable_field(const Json& json) {
  if (!has_field(json, "trainable")) return {""};
  std::vector<std::string> starts;
  for (const Json& start : array_field(json, "trainable", 4096)) starts.push_back(as_text(start, "trainable", 256));
  return starts;
}

Scores scores_field(const Json& json, const char* key) {
  Scores scores;
  for (const auto& [name, value] : object_field(json, key).items()) {
    // JSON writers turn NaN and infinity into null.
    if (value.is_null()) fail<NotFinite>("The score \"{}\" is not finite.", printable(name));
    scores[name] = as_number(value, printable(name), -DBL_MAX, DBL_MAX);
  }
  return scores;
}

std::optional<std::string> optional_hash_field(const Json& json, const char* key) {
  if (!has_field(json, key)) return std::nullopt;
  return hex_field(json, key);
}

std::vector<std::string> hashes_field(const Json& json, const char* key) {
  std::vector<std::string> hashes;
  if (!has_field(json, key)) return hashes;
  for (const Json& hash : array_field(json, key, 4096)) hashes.push_back(hex_field({{key, hash}}, key));
  return hashes;
}

}  // namespace lullwork
