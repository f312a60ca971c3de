// Converts a model's shape to and from JSON. Optional fields that have their default values are left out.
#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

constexpr std::array<std::pair<const char*, int64_t ModelShape::*>, 4> stated_sizes = {
    {{"key_value_heads", &ModelShape::stated_key_value_heads},
     {"head_width", &ModelShape::stated_head_width},
     {"positions", &ModelShape::stated_positions},
     {"rotated_width", &ModelShape::stated_rotated_width}}};

constexpr std::array<std::pair<const char*, bool ModelShape::*>, 4> switches = {
    {{"tied_head", &ModelShape::tied_head},
     {"attention_bias", &ModelShape::attention_bias},
     {"feed_forward_bias", &ModelShape::feed_forward_bias},
     {"separate_documents", &ModelShape::separate_documents}}};

double any_number(const Json& json, const char* key) { return number_field(json, key, 0, DBL_MAX); }

LayerSet layers_from_json(const Json& json, const char* key) {
  LayerSet layers;
  for (const Json& layer : array_field(json, key, max_model_layers))
    layers.set(as_integer(layer, key, 0, max_model_layers - 1));
  return layers;
}

Json layers_to_json(const LayerSet& layers) {
  Json list = Json::array();
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    if (layers[layer]) list.push_back(layer);
  }
  return list;
}

std::vector<double> rope_divisors(const Json& json, const char* key) {
  std::vector<double> divisors;
  for (const Json& item : array_field(json, key, 512)) divisors.push_back(as_number(item, key, 0, DBL_MAX));
  return divisors;
}

// Only Llama 3's scaling has no "kind". The others have other keys for their band, so that a client which knows only
// Llama 3's refuses them and does not compute something else.
RopeScaling rope_scaling_from_json(const Json& json) {
  RopeScaling scaling{.factor = any_number(json, "factor"),
                      .original_positions = integer_field(json, "original_positions")};
  if (!has_field(json, "kind")) {
    scaling.low_frequency_factor = any_number(json, "low_frequency_factor");
    scaling.high_frequency_factor = any_number(json, "high_frequency_factor");
    return scaling;
  }
  const std::string name = text_field(json, "kind");
  const std::optional<RopeKind> kind = rope_kind_named(name);
  if (!kind)
    fail<NewerFormat>("This Lullwork does not know the RoPE scaling \"{}\". Update Lullwork.", printable(name));
  scaling.kind = *kind;
  scaling.low_frequency_factor = any_number(json, "beta_slow");
  scaling.high_frequency_factor = any_number(json, "beta_fast");
  scaling.attention_factor = any_number(json, "attention_factor");
  scaling.short_divisors = rope_divisors(json, "short_divisors");
  scaling.long_divisors = rope_divisors(json, "long_divisors");
  return scaling;
}

Json rope_scaling_to_json(const RopeScaling& scaling) {
  Json json = {{"factor", scaling.factor}, {"original_positions", scaling.original_positions}};
  if (scaling.kind == RopeKind::llama3) {
    json.update({{"low_frequency_factor", scaling.low_frequency_factor},
                 {"high_frequency_factor", scaling.high_frequency_factor}});
  } else {
    json.update({{"kind", name_of(scaling.kind)},
                 {"beta_slow", scaling.low_frequency_factor},
                 {"beta_fast", scaling.high_frequency_factor},
                 {"attention_factor", scaling.attention_factor},
                 {"short_divisors", scaling.short_divisors},
                 {"long_divisors", scaling.long_divisors}});
  }
  return json;
}

void read_options(const Json& json, ModelShape& shape) {
  for (const auto& [key, member] : stated_sizes) shape.*member = has_field(json, key) ? integer_field(json, key) : 0;
  for (const auto& [key, member] : switches) shape.*member = flag_field(json, key);
  if (has_field(json, "rope_scaling")) shape.rope_scaling = rope_scaling_from_json(object_field(json, "rope_scaling"));
  if (has_field(json, "unrotated_layers")) shape.unrotated_layers = layers_from_json(json, "unrotated_layers");
  if (has_field(json, "window")) {
    const Json& window = object_field(json, "window");
    shape.window = {integer_field(window, "tokens"), layers_from_json(window, "layers"),
                    any_number(window, "rope_base")};
  }
  if (has_field(json, "multipliers")) {
    const Json& multipliers = object_field(json, "multipliers");
    shape.multipliers = {any_number(multipliers, "embedding"), any_number(multipliers, "residual"),
                         any_number(multipliers, "attention"), any_number(multipliers, "logits_divisor")};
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
  if (shape.rope_scaling) json["rope_scaling"] = rope_scaling_to_json(*shape.rope_scaling);
  if (shape.unrotated_layers.any()) json["unrotated_layers"] = layers_to_json(shape.unrotated_layers);
  if (const SlidingWindow& window = shape.window; window != SlidingWindow{})
    json["window"] = {
        {"tokens", window.tokens}, {"layers", layers_to_json(window.layers)}, {"rope_base", window.rope_base}};
  if (const Multipliers& multipliers = shape.multipliers; multipliers != Multipliers{}) {
    json["multipliers"] = {{"embedding", multipliers.embedding},
                           {"residual", multipliers.residual},
                           {"attention", multipliers.attention},
                           {"logits_divisor", multipliers.logits_divisor}};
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
