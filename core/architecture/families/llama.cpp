// Defines Llama, which has RoPE, RMSNorm and SwiGLU. The presets are of this family.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class LlamaFamily final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "llama"; }
  std::string_view title() const override { return "Llama"; }
  std::string_view example_model() const override { return "HuggingFaceTB/SmolLM2-135M-Instruct"; }

  std::string_view hugging_face_class() const override { return "LlamaForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 32000,
                                                        .feed_forward = 11008,
                                                        .positions = 2048,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = std::nullopt,
                                                        .head_width = std::nullopt});
    shape.attention_bias = flag_field(config, "attention_bias");
    shape.feed_forward_bias = flag_field(config, "mlp_bias");
    refuse_other_layer_types(config);
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["attention_bias"] = shape.attention_bias;
    config["mlp_bias"] = shape.feed_forward_bias;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_other_rope_scaling(shape, RopeKind::llama3);
    return {"llama", standard_gguf_names, GgufRope::interleaved};
  }
};

}  // namespace

const ModelFamily& llama_family() {
  static const LlamaFamily family{};
  return family;
}

}  // namespace lullwork
