// Defines Qwen2, which is Llama with biases on the queries, keys and values.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"

namespace lullwork {
namespace {

class Qwen2Family final : public ModelFamily {
 public:
  std::string_view name() const override { return "qwen2"; }
  std::string_view title() const override { return "Qwen2"; }

  TensorNames tensor_names() const override { return llama_family().tensor_names(); }

  PositionEncoding position_encoding() const override { return PositionEncoding::rotary; }
  NormKind norm() const override { return NormKind::rms_norm; }
  QkvLayout qkv_layout() const override { return QkvLayout::separate; }
  bool has_qk_norm() const override { return false; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::swiglu; }
  Biases biases() const override { return Biases::qkv; }
  MatrixOrder matrix_order() const override { return MatrixOrder::outputs_first; }
  std::optional<FamilyRef> expert_family() const override { return std::nullopt; }

  std::string_view hugging_face_class() const override { return "Qwen2ForCausalLM"; }
  bool stores_attention_masks() const override { return false; }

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
    refuse_llama_only_options(shape);
    if (shape.heads * shape.head_width() != shape.width) refuse_for_llama_cpp(shape, "a head_dim of its own");
    return {"qwen2", standard_gguf_names, GgufRope::halves};
  }
};

}  // namespace

const ModelFamily& qwen2_family() {
  static const Qwen2Family family{};
  return family;
}

}  // namespace lullwork
