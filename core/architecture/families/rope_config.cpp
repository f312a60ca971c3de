#include "core/architecture/families/rope_config.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/families/config_reader.h"
#include "core/architecture/rope.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr const char* original_positions_key = "original_max_position_embeddings";
constexpr size_t max_rotated_pairs = 512;

std::vector<double> divisors_in(const Json& rope, const char* key) {
  std::vector<double> divisors;
  for (const Json& item : array_field(rope, key, max_rotated_pairs)) divisors.push_back(as_number(item, key, 0, 1e12));
  return divisors;
}

double yarn_attention_factor(const ConfigReader& rope, double factor) {
  const double strength = rope.number_or("mscale", 0);
  const double overall = rope.number_or("mscale_all_dim", 0);
  if (strength == 0 || overall == 0) return usual_yarn_attention_factor(factor);
  return usual_yarn_attention_factor(factor, strength) / usual_yarn_attention_factor(factor, overall);
}

RopeScaling read_scaling(const Json& json, RopeKind kind, int64_t original_positions, int64_t positions) {
  const ConfigReader rope(json);
  RopeScaling scaling = kind == RopeKind::yarn ? usual_yarn() : RopeScaling{.kind = kind};
  if (kind != RopeKind::linear) scaling.original_positions = original_positions;
  const auto original = static_cast<double>(original_positions);
  scaling.factor = kind == RopeKind::longrope
                       ? std::max(1.0, rope.number_or("factor", static_cast<double>(positions) / original))
                       : number_field(json, "factor", 0, 1e12);
  switch (kind) {
    case RopeKind::linear:
      break;
    case RopeKind::llama3:
      scaling.low_frequency_factor = number_field(json, "low_freq_factor", 0, 1e12);
      scaling.high_frequency_factor = number_field(json, "high_freq_factor", 0, 1e12);
      break;
    case RopeKind::yarn:
      rope.require_flag("truncate", true);
      scaling.low_frequency_factor = rope.number_or("beta_slow", scaling.low_frequency_factor);
      scaling.high_frequency_factor = rope.number_or("beta_fast", scaling.high_frequency_factor);
      scaling.attention_factor = rope.number_or("attention_factor", yarn_attention_factor(rope, scaling.factor));
      break;
    case RopeKind::longrope:
      scaling.short_divisors = divisors_in(json, "short_factor");
      scaling.long_divisors = divisors_in(json, "long_factor");
      scaling.attention_factor =
          rope.number_or("attention_factor", std::sqrt(1 + (std::log(scaling.factor) / std::log(original))));
      break;
  }
  return scaling;
}

Json write_scaling(const RopeScaling& scaling) {
  Json json = {{"rope_type", name_of(scaling.kind)}, {"factor", scaling.factor}};
  if (scaling.kind != RopeKind::linear) json[original_positions_key] = scaling.original_positions;
  switch (scaling.kind) {
    case RopeKind::linear:
      break;
    case RopeKind::llama3:
      json["low_freq_factor"] = scaling.low_frequency_factor;
      json["high_freq_factor"] = scaling.high_frequency_factor;
      break;
    case RopeKind::yarn:
      json["beta_slow"] = scaling.low_frequency_factor;
      json["beta_fast"] = scaling.high_frequency_factor;
      json["attention_factor"] = scaling.attention_factor;
      break;
    case RopeKind::longrope:
      json["short_factor"] = scaling.short_divisors;
      json["long_factor"] = scaling.long_divisors;
      json["attention_factor"] = scaling.attention_factor;
      break;
  }
  return json;
}

}  // namespace

Json rope_settings_in(const Json& config) {
  // Where both keys are given, transformers takes the older one.
  const char* const key = ConfigReader(config).is_filled("rope_scaling") ? "rope_scaling" : "rope_parameters";
  return ConfigReader(config).is_filled(key) ? object_field(config, key) : Json::object();
}

void read_rope(const Json& config, double default_base, ModelShape& shape) {
  const ConfigReader outer(config);
  const Json settings = rope_settings_in(config);
  if (std::ranges::any_of(settings, [](const Json& value) { return value.is_object(); }))
    fail("Its RoPE differs by the kind of layer, which Lullwork computes only for Gemma 3.");
  const ConfigReader rope(settings);
  const double part = rope.number_or("partial_rotary_factor", outer.number_or("partial_rotary_factor", 1));
  const auto rotated = static_cast<int64_t>(std::min(part, 1.0) * static_cast<double>(shape.head_width()));
  if (part > 1 || (part < 1 && rotated == 0))
    fail("Its partial_rotary_factor is {}, and must be above 0 and at most 1.", part);
  if (part < 1) shape.stated_rotated_width = rotated;
  shape.rope_base = rope.number_or("rope_theta", outer.number_or("rope_theta", default_base));
  const std::string name = rope.text_or("rope_type", rope.text_or("type", "default"));
  if (name == "default") return;
  const std::optional<RopeKind> kind = rope_kind_named(name);
  if (!kind)
    fail(R"(Its RoPE kind (rope_type) is "{}". Lullwork computes default, linear, llama3, yarn and longrope.)", name);
  const int64_t original =
      outer.size_or(original_positions_key, rope.size_or(original_positions_key, shape.stated_positions));
  shape.rope_scaling = read_scaling(settings, *kind, original, shape.stated_positions);
}

Json write_rope(const ModelShape& shape) {
  Json config = {{"rope_theta", shape.rope_base}};
  Json parameters = {{"rope_type", "default"}};
  if (shape.rope_scaling) config["rope_scaling"] = parameters = write_scaling(*shape.rope_scaling);
  parameters["rope_theta"] = shape.rope_base;
  if (shape.stated_rotated_width > 0) {
    // Readers round the product with the head's width down, so a fraction that is not exact must not fall short.
    const auto width = static_cast<double>(shape.head_width());
    double part = static_cast<double>(shape.stated_rotated_width) / width;
    if (static_cast<int64_t>(part * width) < shape.stated_rotated_width) part = std::nextafter(part, 1.0);
    config["partial_rotary_factor"] = parameters["partial_rotary_factor"] = part;
  }
  config["rope_parameters"] = parameters;
  return config;
}

}  // namespace lullwork
