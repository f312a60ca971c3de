// Defines OLMo 2, which normalises each block's output in place of its input, and all of a token's queries together.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class Olmo2Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "olmo2"; }
  std::string_view title() const override { return "OLMo 2"; }
  std::string_view example_model() const override { return "allenai/OLMo-2-0425-1B-Instruct"; }
  std::string_view hugging_face_class() const override { return "Olmo2ForCausalLM"; }

  TensorNames tensor_names() const override {
    TensorNames names = LlamaStyleFamily::tensor_names();
    names.attention_norm = names.feed_forward_norm = "";
    names.attention_output_norm = "post_attention_layernorm";
    names.feed_forward_output_norm = "post_feedforward_layernorm";
    return names;
  }

  QkNorm qk_norm() const override { return QkNorm::all_heads; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 50304,
                                                        .feed_forward = 11008,
                                                        .positions = 2048,
                                                        .norm_epsilon = 1e-5,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = std::nullopt,
                                                        .head_width = std::nullopt});
    shape.attention_bias = flag_field(config, "attention_bias");
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["attention_bias"] = shape.attention_bias;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_optional_biases(shape);
    refuse_other_rope_scaling(shape);
    refuse_own_head_width(shape);
    GgufMapping mapping("olmo2", standard_gguf_names, GgufRope::halves);
    mapping.needs_head = true;
    return mapping;
  }
};

}  // namespace

const ModelFamily& olmo2_family() {
  static const Olmo2Family family{};
  return family;
}

}  // namespace lullwork
