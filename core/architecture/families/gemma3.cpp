// Defines the text models of Gemma 3. They normalise before and after each block, gate with GELU, and have five layers
// with a sliding window for each one without.
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

LayerSet all_but_every_nth_layer(const ModelShape& shape, int64_t interval) {
  return layers_where(shape, [&](int64_t layer) { return (layer + 1) % interval != 0; });
}

Json rope_of_layers(const Json& config, const char* kind) {
  if (!has_field(config, "rope_parameters")) return Json::object();
  const Json& all = object_field(config, "rope_parameters");
  return has_field(all, kind) ? object_field(all, kind) : Json::object();
}

// Returns the config as Llama's would describe the layers that have no window.
Json for_full_layers(Json config) {
  Json rope = rope_of_layers(config, "full_attention");
  if (has_field(config, "rope_scaling")) rope.update(object_field(config, "rope_scaling"));
  config.erase("rope_scaling");
  config.erase("hidden_act");
  config["rope_parameters"] = rope;
  return config;
}

double local_rope_base(const Json& config) {
  const Json settings = rope_of_layers(config, "sliding_attention");
  const ConfigReader rope(settings);
  if (rope.text_or("rope_type", "default") != "default")
    fail("It scales RoPE in the layers with a sliding window, which Lullwork does not compute.");
  return rope.number_or("rope_theta", ConfigReader(config).number_or("rope_local_base_freq", 1e4));
}

class Gemma3Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "gemma3_text"; }
  std::string_view title() const override { return "Gemma 3"; }
  std::string_view example_model() const override { return "google/gemma-3-1b-it"; }
  std::string_view hugging_face_class() const override { return "Gemma3ForCausalLM"; }

  TensorNames tensor_names() const override {
    TensorNames names = LlamaStyleFamily::tensor_names();
    names.attention_output_norm = "post_attention_layernorm";
    names.feed_forward_norm = "pre_feedforward_layernorm";
    names.feed_forward_output_norm = "post_feedforward_layernorm";
    return names;
  }

  NormKind norm() const override { return NormKind::zero_centred_rms_norm; }
  QkNorm qk_norm() const override { return QkNorm::each_head; }
  bool scales_embedding() const override { return true; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::geglu; }

  ModelShape read_config(const Json& config) const override {
    const ConfigReader reader(config);
    reader.require_activation("hidden_activation", "gelu_pytorch_tanh", "gelu_new");
    reader.require_flag("use_bidirectional_attention", false);
    if (has_field(config, "final_logit_softcapping"))
      fail("It has final_logit_softcapping, which Lullwork does not compute.");
    ModelShape shape = read_llama_style_config(for_full_layers(config), {.vocabulary = 262208,
                                                                         .feed_forward = 9216,
                                                                         .positions = 131072,
                                                                         .norm_epsilon = 1e-6,
                                                                         .rope_base = 1e6,
                                                                         .key_value_heads = 4,
                                                                         .head_width = 256,
                                                                         .layers = 26,
                                                                         .width = 2304,
                                                                         .heads = 8,
                                                                         .tied_head = true});
    shape.attention_bias = flag_field(config, "attention_bias");
    if (const double scalar = reader.number_or("query_pre_attn_scalar", 256);
        scalar != static_cast<double>(shape.head_width()))
      shape.multipliers.attention = 1 / std::sqrt(scalar);
    const LayerSet usual = all_but_every_nth_layer(shape, reader.size_or("sliding_window_pattern", 6));
    if (const LayerSet layers = read_windowed_layers(config, shape).value_or(usual); layers.any())
      shape.window = {reader.size_or("sliding_window", 4096), layers, local_rope_base(config)};
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config.erase("hidden_act");
    config["hidden_activation"] = "gelu_pytorch_tanh";
    config["attention_bias"] = shape.attention_bias;
    const double attention = shape.multipliers.attention;
    config["query_pre_attn_scalar"] = attention == 0 ? shape.head_width() : std::llround(1 / (attention * attention));
    config["sliding_window"] = shape.window.tokens > 0 ? shape.window.tokens : shape.positions();
    config["layer_types"] = write_windowed_layers(shape);
    const double local_base = shape.window.rope_base > 0 ? shape.window.rope_base : shape.rope_base;
    config["rope_local_base_freq"] = local_base;
    config["rope_parameters"] = {{"full_attention", config.at("rope_parameters")},
                                 {"sliding_attention", {{"rope_type", "default"}, {"rope_theta", local_base}}}};
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_optional_biases(shape);
    refuse_other_rope_scaling(shape);
    if (shape.multipliers.attention != 0)
      refuse_for_llama_cpp(shape, "a query_pre_attn_scalar other than its head_dim");
    if (shape.window.layers.any() && shape.window.layers != all_but_every_nth_layer(shape, 6))
      refuse_for_llama_cpp(shape, "layer_types of its own");
    GgufMapping mapping("gemma3", standard_gguf_names, GgufRope::halves);
    mapping.keeps_window = true;
    return mapping;
  }
};

}  // namespace

const ModelFamily& gemma3_family() {
  static const Gemma3Family family{};
  return family;
}

}  // namespace lullwork
