// Defines SmolLM3, which is Llama with no position encoding in every fourth layer.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

LayerSet every_nth_layer(const ModelShape& shape, int64_t interval) {
  return layers_where(shape, [&](int64_t layer) { return (layer + 1) % interval == 0; });
}

// In spite of its name, no_rope_layers has a 1 for each layer that does rotate.
LayerSet read_unrotated_layers(const Json& config, const ModelShape& shape) {
  if (!has_field(config, "no_rope_layers"))
    return every_nth_layer(shape, ConfigReader(config).size_or("no_rope_layer_interval", 4));
  const Json& flags = array_field(config, "no_rope_layers", max_model_layers);
  if (std::ssize(flags) < shape.layers) fail("It has {} no_rope_layers for {} layers.", flags.size(), shape.layers);
  return layers_where(shape, [&](int64_t layer) { return as_integer(flags.at(layer), "no_rope_layers", 0, 1) == 0; });
}

class SmolLm3Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "smollm3"; }
  std::string_view title() const override { return "SmolLM3"; }
  std::string_view example_model() const override { return "HuggingFaceTB/SmolLM3-3B"; }
  std::string_view hugging_face_class() const override { return "SmolLM3ForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 128256,
                                                        .feed_forward = 11008,
                                                        .positions = 32768,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 2e6,
                                                        .key_value_heads = 4,
                                                        .head_width = std::nullopt,
                                                        .layers = 36,
                                                        .width = 2048,
                                                        .heads = 16,
                                                        .tied_head = true});
    shape.attention_bias = flag_field(config, "attention_bias");
    shape.feed_forward_bias = flag_field(config, "mlp_bias");
    shape.unrotated_layers = read_unrotated_layers(config, shape);
    const LayerSet usual = flag_field(config, "use_sliding_window") ? shape.unrotated_layers : LayerSet();
    shape.window = read_sliding_window(config, shape, 0, read_windowed_layers(config, shape).value_or(usual));
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["attention_bias"] = shape.attention_bias;
    config["mlp_bias"] = shape.feed_forward_bias;
    for (int64_t layer = 0; layer < shape.layers; ++layer)
      config["no_rope_layers"].push_back(shape.unrotated_layers[layer] ? 0 : 1);
    config["use_sliding_window"] = shape.window.tokens > 0;
    config["sliding_window"] = write_sliding_window(shape);
    config["layer_types"] = write_windowed_layers(shape);
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_optional_biases(shape);
    refuse_other_rope_scaling(shape);
    if (shape.unrotated_layers != every_nth_layer(shape, 4)) refuse_for_llama_cpp(shape, "no_rope_layers of its own");
    return {"smollm3", standard_gguf_names, GgufRope::interleaved};
  }
};

}  // namespace

const ModelFamily& smollm3_family() {
  static const SmolLm3Family family{};
  return family;
}

}  // namespace lullwork
