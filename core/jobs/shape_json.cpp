// Converts a model's shape to and from JSON. Optional fields that have their default values are left out.
#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr std::array<std::pair<const char*, int64_t ModelShape::*>, 3> stated_sizes = {
    {{"key_value_heads", &ModelShape::stated_key_value_heads},
     {"head_width", &ModelShape::stated_head_width},
     {"positions", &ModelShape::stated_positions}}};

constexpr std::array<std::pair<const char*, bool ModelShape::*>, 4> switches = {
    {{"tied_head", &ModelShape::tied_head},
     {"attention_bias", &ModelShape::attention_bias},
     {"feed_forward_bias", &ModelShape::feed_forward_bias},
     {"separate_documents", &ModelShape::separate_documents}}};

double any_number(const Json& json, const char* key) { return number_field(json, key, 0, DBL_MAX); }

void read_options(const Json& json, ModelShape& shape) {
  for (const auto& [key, member] : stated_sizes) shape.*member = has_field(json, key) ? integer_field(json, key) : 0;
  for (const auto& [key, member] : switches) shape.*member = flag_field(json, key);
  if (has_field(json, "rope_scaling")) {
    const Json& scaling = object_field(json, "rope_scaling");
    shape.rope_scaling = {any_number(scaling, "factor"), any_number(scaling, "low_frequency_factor"),
                          any_number(scaling, "high_frequency_factor"), integer_field(scaling, "original_positions")};
  }
  if (has_field(json, "adapter")) {
    const Json& adapter = object_field(json, "adapter");
    shape.adapter = {integer_field(adapter, "rank"), any_number(adapter, "alpha"),
                     bool_field(adapter, "quantised_base")};
  }
  if (has_field(json, "mixture")) {
    const Json& mixture = object_field(json, "mixture");
    shape.mixture = {integer_field(mixture, "experts"), integer_field(mixture, "chosen"),
                     any_number(mixture, "balance")};
  }
}

}  // namespace

Json shape_to_json(const ModelShape& shape) {
  Json json = {{"architecture", shape.family->name()},
               {"vocabulary", shape.vocabulary},
               {"context", shape.context},
               {"layers", shape.layers},
               {"width", shape.width},
               {"heads", shape.heads},
               {"rope_base", shape.rope_base},
               {"feed_forward", shape.feed_forward},
               {"norm_epsilon", shape.norm_epsilon}};
  for (const auto& [key, member] : stated_sizes) {
    if (shape.*member > 0) json[key] = shape.*member;
  }
  for (const auto& [key, member] : switches) {
    if (shape.*member) json[key] = true;
  }
  if (const std::optional<RopeScaling>& scaling = shape.rope_scaling) {
    json["rope_scaling"] = {{"factor", scaling->factor},
                            {"low_frequency_factor", scaling->low_frequency_factor},
                            {"high_frequency_factor", scaling->high_frequency_factor},
                            {"original_positions", scaling->original_positions}};
  }
  if (shape.has_adapter()) {
    const Adapter& adapter = shape.adapter;
    json["adapter"] = {{"rank", adapter.rank}, {"alpha", adapter.alpha}, {"quantised_base", adapter.quantised_base}};
  }
  if (shape.is_mixture()) {
    const Mixture& mixture = shape.mixture;
    json["mixture"] = {{"experts", mixture.experts}, {"chosen", mixture.chosen}, {"balance", mixture.balance}};
  }
  return json;
}

ModelShape shape_from_json(const Json& json) {
  const std::string name = text_field(json, "architecture");
  const std::optional<FamilyRef> family = find_model_family(name);
  if (!family) {
    fail<NewerFormat>("This Lullwork does not know the architecture \"{}\". Update Lullwork.", printable(name));
  }
  ModelShape shape{.vocabulary = integer_field(json, "vocabulary"),
                   .context = integer_field(json, "context"),
                   .layers = integer_field(json, "layers"),
                   .width = integer_field(json, "width"),
                   .heads = integer_field(json, "heads"),
                   .feed_forward = integer_field(json, "feed_forward"),
                   .rope_base = any_number(json, "rope_base"),
                   .norm_epsilon = any_number(json, "norm_epsilon"),
                   .family = *family};
  read_options(json, shape);
  validate(shape);
  return shape;
}

}  // namespace lullwork
