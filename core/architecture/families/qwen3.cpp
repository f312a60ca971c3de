// Defines Qwen3, which is Llama with a norm on each head's queries and keys.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class Qwen3Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "qwen3"; }
  std::string_view title() const override { return "Qwen3"; }
  std::string_view example_model() const override { return "Qwen/Qwen3-0.6B"; }

  QkNorm qk_norm() const override { return QkNorm::each_head; }

  std::string_view hugging_face_class() const override { return "Qwen3ForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 151936,
                                                        .feed_forward = 22016,
                                                        .positions = 32768,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = 32,
                                                        .head_width = 128});
    shape.attention_bias = flag_field(config, "attention_bias");
    refuse_sliding_window_layers(config, shape);
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["attention_bias"] = shape.attention_bias;
    config["use_sliding_window"] = false;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_optional_biases(shape);
    refuse_other_rope_scaling(shape);
    return {"qwen3", standard_gguf_names, GgufRope::halves};
  }
};

}  // namespace

const ModelFamily& qwen3_family() {
  static const Qwen3Family family{};
  return family;
}

}  // namespace lullwork
