// Defines Llama, which has RoPE, RMSNorm and SwiGLU. The presets are of this family.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class LlamaFamily final : public ModelFamily {
 public:
  std::string_view name() const override { return "llama"; }
  std::string_view title() const override { return "Llama"; }

  TensorNames tensor_names() const override {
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
            .query_norm = "",
            .key_norm = "",
            .attention_output = "self_attn.o_proj",
            .feed_forward_norm = "post_attention_layernorm",
            .router = "",
            .expert_prefix = "",
            .gate = "mlp.gate_proj",
            .up = "mlp.up_proj",
            .down = "mlp.down_proj"};
  }

  PositionEncoding position_encoding() const override { return PositionEncoding::rotary; }
  NormKind norm() const override { return NormKind::rms_norm; }
  QkvLayout qkv_layout() const override { return QkvLayout::separate; }
  bool has_qk_norm() const override { return false; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::swiglu; }
  Biases biases() const override { return Biases::none; }
  MatrixOrder matrix_order() const override { return MatrixOrder::outputs_first; }
  std::optional<FamilyRef> expert_family() const override { return std::nullopt; }

  std::string_view hugging_face_class() const override { return "LlamaForCausalLM"; }
  bool stores_attention_masks() const override { return false; }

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

  GgufMapping gguf_mapping(const ModelShape& /*shape*/) const override {
    return {"llama", standard_gguf_names, GgufRope::interleaved};
  }
};

}  // namespace

const ModelFamily& llama_family() {
  static const LlamaFamily family{};
  return family;
}

}  // namespace lullwork
