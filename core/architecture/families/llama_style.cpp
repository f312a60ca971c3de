#include "core/architecture/families/llama_style.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/architecture/families/config_reader.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr size_t max_layer_types = 256;

void read_heads(const Json& json, const LlamaStyleDefaults& defaults, ModelShape& shape) {
  const ConfigReader config(json);
  // Only an absent key takes the family's default. Null means as many key-value heads as there are heads.
  const int64_t fallback =
      json.contains("num_key_value_heads") ? shape.heads : defaults.key_value_heads.value.value_or(shape.heads);
  const int64_t key_value_heads = config.size_or("num_key_value_heads", fallback);
  if (key_value_heads != shape.heads) shape.stated_key_value_heads = key_value_heads;
  const int64_t head_width = config.size_or("head_dim", defaults.head_width.value.value_or(shape.width / shape.heads));
  if (shape.width % shape.heads != 0 || head_width != shape.width / shape.heads) shape.stated_head_width = head_width;
}

void read_rope(const Json& json, double default_base, ModelShape& shape) {
  const ConfigReader config(json);
  // Where both keys are given, transformers takes the older one.
  const char* const key = config.is_filled("rope_scaling") ? "rope_scaling" : "rope_parameters";
  const Json rope_json = config.is_filled(key) ? object_field(json, key) : Json::object();
  if (std::ranges::any_of(rope_json, [](const Json& value) { return value.is_object(); })) {
    fail("Its {} differs by the kind of layer, and Lullwork computes one RoPE for all layers.", key);
  }
  const ConfigReader rope(rope_json);
  const double part = rope.number_or("partial_rotary_factor", config.number_or("partial_rotary_factor", 1));
  if (part != 1) fail("Its partial_rotary_factor is {}, and Lullwork rotates only whole heads.", part);
  shape.rope_base = rope.number_or("rope_theta", config.number_or("rope_theta", default_base));
  const std::string kind = rope.text_or("rope_type", rope.text_or("type", "default"));
  if (kind == "default") return;
  if (kind != "llama3") {
    fail(R"(Its RoPE kind (rope_type) is "{}", and Lullwork computes only "default" and "llama3".)", kind);
  }
  constexpr const char* original = "original_max_position_embeddings";
  shape.rope_scaling =
      RopeScaling{.factor = number_field(rope_json, "factor", 0, 1e12),
                  .low_frequency_factor = number_field(rope_json, "low_freq_factor", 0, 1e12),
                  .high_frequency_factor = number_field(rope_json, "high_freq_factor", 0, 1e12),
                  .original_positions = config.size_or(original, rope.size_or(original, shape.stated_positions))};
}

// Version 4 of transformers reads rope_theta and rope_scaling, and version 5 reads rope_parameters.
Json write_rope(const ModelShape& shape) {
  Json config = {{"rope_theta", shape.rope_base}};
  Json parameters = {{"rope_type", "default"}};
  if (const std::optional<RopeScaling>& scaling = shape.rope_scaling) {
    parameters = {{"rope_type", "llama3"},
                  {"factor", scaling->factor},
                  {"low_freq_factor", scaling->low_frequency_factor},
                  {"high_freq_factor", scaling->high_frequency_factor},
                  {"original_max_position_embeddings", scaling->original_positions}};
    config["rope_scaling"] = parameters;
  }
  parameters["rope_theta"] = shape.rope_base;
  config["rope_parameters"] = parameters;
  return config;
}

}  // namespace

ModelShape read_llama_style_config(const Json& config, const LlamaStyleDefaults& defaults) {
  const ConfigReader reader(config);
  reader.require_activation("hidden_act", "silu", "swish");
  ModelShape shape{.vocabulary = reader.size_or("vocab_size", defaults.vocabulary.value),
                   .layers = reader.size_or("num_hidden_layers", 32),
                   .width = reader.size_or("hidden_size", 4096),
                   .heads = reader.size_or("num_attention_heads", 32),
                   .feed_forward = reader.size_or("intermediate_size", defaults.feed_forward.value),
                   .norm_epsilon = reader.number_or("rms_norm_eps", defaults.norm_epsilon.value),
                   .stated_positions = reader.size_or("max_position_embeddings", defaults.positions.value),
                   .tied_head = reader.flag_or("tie_word_embeddings", false)};
  read_heads(config, defaults, shape);
  read_rope(config, defaults.rope_base.value, shape);
  return shape;
}

Json write_llama_style_config(const ModelShape& shape) {
  Json config = {{"vocab_size", shape.vocabulary},
                 {"max_position_embeddings", shape.positions()},
                 {"num_hidden_layers", shape.layers},
                 {"hidden_size", shape.width},
                 {"num_attention_heads", shape.heads},
                 {"num_key_value_heads", shape.key_value_heads()},
                 {"head_dim", shape.head_width()},
                 {"intermediate_size", shape.feed_forward},
                 {"hidden_act", "silu"},
                 {"rms_norm_eps", shape.norm_epsilon},
                 {"tie_word_embeddings", shape.tied_head}};
  config.update(write_rope(shape));
  return config;
}

void refuse_other_layer_types(const Json& config) {
  if (!has_field(config, "layer_types")) return;
  for (const Json& layer : array_field(config, "layer_types", max_layer_types)) {
    const std::string kind = as_text(layer, "layer_types", 256);
    if (kind == "full_attention") continue;
    fail("Its layer_types include {}, and Lullwork computes only full_attention.", printable(kind));
  }
}

void refuse_sliding_window_layers(const Json& config, const ModelShape& shape) {
  if (has_field(config, "layer_types")) return refuse_other_layer_types(config);
  // Most Qwen models state a window that no layer uses. An absent key means the default window, and null means none.
  const bool has_window = !config.contains("sliding_window") || has_field(config, "sliding_window");
  if (!has_window || !flag_field(config, "use_sliding_window", false)) return;
  const int64_t full_layers = has_field(config, "max_window_layers") ? integer_field(config, "max_window_layers") : 28;
  if (full_layers < shape.layers) {
    fail("It attends through a sliding window (use_sliding_window), and Lullwork computes only full attention.");
  }
}

}  // namespace lullwork
