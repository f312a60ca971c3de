// Defines Qwen2, which is Llama with biases on the queries, keys and values.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class Qwen2Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "qwen2"; }
  std::string_view title() const override { return "Qwen2"; }
  std::string_view example_model() const override { return "Qwen/Qwen2.5-0.5B-Instruct"; }

  Biases biases() const override { return Biases::qkv; }

  std::string_view hugging_face_class() const override { return "Qwen2ForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 151936,
                                                        .feed_forward = 22016,
                                                        .positions = 32768,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = 32,
                                                        .head_width = std::nullopt});
    refuse_sliding_window_layers(config, shape);
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["use_sliding_window"] = false;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_optional_biases(shape);
    refuse_other_rope_scaling(shape);
    refuse_own_head_width(shape);
    return {"qwen2", standard_gguf_names, GgufRope::halves};
  }
};

}  // namespace

const ModelFamily& qwen2_family() {
  static const Qwen2Family family{};
  return family;
}

}  // namespace lullwork
