// Defines GPT-2, which has learned positions, LayerNorm, GELU, and one matrix for the queries, keys and values.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"

namespace lullwork {
namespace {

class Gpt2Family final : public ModelFamily {
 public:
  std::string_view name() const override { return "gpt2"; }
  std::string_view title() const override { return "GPT-2"; }
  std::string_view example_model() const override { return "openai-community/gpt2"; }

  TensorNames tensor_names() const override {
    return {.model_prefix = "transformer.",
            .embedding = "transformer.wte",
            .position_embedding = "transformer.wpe",
            .final_norm = "transformer.ln_f",
            .head = "lm_head",
            .layer_prefix = "transformer.h.",
            .attention_norm = "ln_1",
            .fused_qkv = "attn.c_attn",
            .query = "",
            .key = "",
            .value = "",
            .query_norm = "",
            .key_norm = "",
            .attention_output = "attn.c_proj",
            .feed_forward_norm = "ln_2",
            .attention_output_norm = "",
            .feed_forward_output_norm = "",
            .router = "",
            .expert_prefix = "",
            .gate = "",
            .up = "mlp.c_fc",
            .down = "mlp.c_proj"};
  }

  PositionEncoding position_encoding() const override { return PositionEncoding::learned; }
  NormKind norm() const override { return NormKind::layer_norm; }
  QkvLayout qkv_layout() const override { return QkvLayout::fused; }
  QkNorm qk_norm() const override { return QkNorm::none; }
  bool scales_embedding() const override { return false; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::gelu; }
  Biases biases() const override { return Biases::all; }
  MatrixOrder matrix_order() const override { return MatrixOrder::inputs_first; }
  std::optional<FamilyRef> expert_family() const override { return std::nullopt; }

  std::string_view hugging_face_class() const override { return "GPT2LMHeadModel"; }
  bool stores_attention_masks() const override { return true; }
  bool ships_built_in_code() const override { return false; }

  ModelShape read_config(const Json& config) const override {
    const ConfigReader reader(config);
    reader.require_activation("activation_function", "gelu_new", "gelu_pytorch_tanh");
    reader.require_flag("scale_attn_weights", true);
    reader.require_flag("scale_attn_by_inverse_layer_idx", false);
    reader.require_flag("add_cross_attention", false);
    // The keys that other families use take precedence over GPT-2's own.
    const auto size = [&](const char* common, const char* own, int64_t fallback) {
      return reader.size_or(common, reader.size_or(own, fallback));
    };
    const int64_t width = size("hidden_size", "n_embd", 768);
    return {.vocabulary = reader.size_or("vocab_size", 50257),
            .layers = size("num_hidden_layers", "n_layer", 12),
            .width = width,
            .heads = size("num_attention_heads", "n_head", 12),
            .feed_forward = reader.size_or("n_inner", 4 * width),
            .norm_epsilon = reader.number_or("layer_norm_epsilon", 1e-5),
            .stated_positions = size("max_position_embeddings", "n_positions", 1024),
            .tied_head = reader.flag_or("tie_word_embeddings", true)};
  }

  Json write_config(const ModelShape& shape) const override {
    return {{"vocab_size", shape.vocabulary},
            {"n_positions", shape.positions()},
            // Converters to other formats still read this older key.
            {"n_ctx", shape.positions()},
            {"n_layer", shape.layers},
            {"n_embd", shape.width},
            {"n_head", shape.heads},
            {"n_inner", shape.feed_forward},
            {"activation_function", "gelu_new"},
            {"layer_norm_epsilon", shape.norm_epsilon},
            {"tie_word_embeddings", shape.tied_head}};
  }

  GgufMapping gguf_mapping(const ModelShape& /*shape*/) const override {
    return {"gpt2", standard_gguf_names, GgufRope::none};
  }
};

}  // namespace

const ModelFamily& gpt2_family() {
  static const Gpt2Family family{};
  return family;
}

}  // namespace lullwork
