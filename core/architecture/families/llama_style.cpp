#include "core/architecture/families/llama_style.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/rope_config.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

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

}  // namespace

TensorNames LlamaStyleFamily::tensor_names() const {
  return {.model_prefix = "model.",
          .embedding = "model.embed_tokens",
          .position_embedding = "",
          .final_norm = "model.norm",
          .head = "lm_head",
          .layer_prefix = "model.layers.",
          .attention_norm = "input_layernorm",
          .fused_qkv = "",
          .query = "self_attn.q_proj",
          .key = "self_attn.k_proj",
          .value = "self_attn.v_proj",
          .query_norm = qk_norm() == QkNorm::none ? "" : "self_attn.q_norm",
          .key_norm = qk_norm() == QkNorm::none ? "" : "self_attn.k_norm",
          .attention_output = "self_attn.o_proj",
          .feed_forward_norm = "post_attention_layernorm",
          .attention_output_norm = "",
          .feed_forward_output_norm = "",
          .router = "",
          .expert_prefix = "",
          .gate = "mlp.gate_proj",
          .up = "mlp.up_proj",
          .down = "mlp.down_proj"};
}

ModelShape read_llama_style_config(const Json& config, const LlamaStyleDefaults& defaults) {
  const ConfigReader reader(config);
  reader.require_activation("hidden_act", "silu", "swish");
  ModelShape shape{.vocabulary = reader.size_or("vocab_size", defaults.vocabulary.value),
                   .layers = reader.size_or("num_hidden_layers", defaults.layers),
                   .width = reader.size_or("hidden_size", defaults.width),
                   .heads = reader.size_or("num_attention_heads", defaults.heads),
                   .feed_forward = reader.size_or("intermediate_size", defaults.feed_forward.value),
                   .norm_epsilon = reader.number_or("rms_norm_eps", defaults.norm_epsilon.value),
                   .stated_positions = reader.size_or("max_position_embeddings", defaults.positions.value),
                   .tied_head = reader.flag_or("tie_word_embeddings", defaults.tied_head)};
  read_heads(config, defaults, shape);
  read_rope(config, defaults.rope_base.value, shape);
  if (shape.stated_rotated_width > 0 && !defaults.rotates_partly)
    fail("It has a partial_rotary_factor, which transformers does not compute for its architecture.");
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

LayerSet layers_where(const ModelShape& shape, const std::function<bool(int64_t layer)>& is_member) {
  LayerSet layers;
  for (int64_t layer = 0; layer < std::min(shape.layers, max_model_layers); ++layer) layers[layer] = is_member(layer);
  return layers;
}

SlidingWindow read_sliding_window(const Json& config, const ModelShape& shape, int64_t default_tokens,
                                  const LayerSet& layers) {
  const int64_t tokens =
      config.contains("sliding_window") ? ConfigReader(config).size_or("sliding_window", 0) : default_tokens;
  if (tokens == 0 || tokens >= shape.stated_positions || layers.none()) return {};
  return {tokens, layers};
}

Json write_sliding_window(const ModelShape& shape) {
  return shape.window.tokens > 0 ? Json(shape.window.tokens) : Json();
}

std::optional<LayerSet> read_windowed_layers(const Json& config, const ModelShape& shape) {
  if (!has_field(config, "layer_types")) return std::nullopt;
  const Json& types = array_field(config, "layer_types", max_model_layers);
  if (std::ssize(types) != shape.layers) fail("It has {} layer_types for {} layers.", types.size(), shape.layers);
  return layers_where(shape, [&](int64_t layer) {
    const std::string kind = as_text(types.at(layer), "layer_types", 256);
    if (kind != "full_attention" && kind != "sliding_attention")
      fail("Its layer_types include {}. Lullwork computes full_attention and sliding_attention.", printable(kind));
    return kind == "sliding_attention";
  });
}

Json write_windowed_layers(const ModelShape& shape) {
  Json types = Json::array();
  for (int64_t layer = 0; layer < shape.layers; ++layer)
    types.push_back(shape.window.layers[layer] ? "sliding_attention" : "full_attention");
  return types;
}

void refuse_other_layer_types(const Json& config) {
  if (!has_field(config, "layer_types")) return;
  for (const Json& layer : array_field(config, "layer_types", max_model_layers)) {
    const std::string kind = as_text(layer, "layer_types", 256);
    if (kind == "full_attention") continue;
    fail("Its layer_types include {}, and Lullwork computes only full_attention in its architecture.", printable(kind));
  }
}

void refuse_sliding_window_layers(const Json& config, const ModelShape& shape) {
  if (has_field(config, "layer_types")) return refuse_other_layer_types(config);
  // Most Qwen models state a window that no layer uses. An absent key means the default window, and null means none.
  const bool has_window = !config.contains("sliding_window") || has_field(config, "sliding_window");
  if (!has_window || !flag_field(config, "use_sliding_window", false)) return;
  const int64_t full_layers = has_field(config, "max_window_layers") ? integer_field(config, "max_window_layers") : 28;
  if (full_layers < shape.layers) {
    fail("It attends through a sliding window (use_sliding_window), which Lullwork does not compute for Qwen.");
  }
}

}  // namespace lullwork
