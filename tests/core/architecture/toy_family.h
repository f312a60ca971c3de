// Defines a model family that only tests know. It mixes features as no real family does, and has its own name for
// everything, so a test notices wherever the program assumes one of the real families.
#pragma once

#include <nlohmann/json.hpp>

#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"

namespace lullwork {

class ToyFamily final : public ModelFamily {
 public:
  std::string_view name() const override { return "toy"; }
  std::string_view title() const override { return "Toy"; }
  std::string_view example_model() const override { return ""; }

  TensorNames tensor_names() const override {
    return {.model_prefix = "toy.",
            .embedding = "toy.words",
            .position_embedding = "",
            .final_norm = "toy.last_norm",
            .head = "unembed",
            .layer_prefix = "toy.blocks.",
            .attention_norm = "norm_a",
            .fused_qkv = "",
            .query = "self.q",
            .key = "self.k",
            .value = "self.v",
            .query_norm = "self.q_scale",
            .key_norm = "self.k_scale",
            .attention_output = "self.out",
            .feed_forward_norm = "norm_b",
            .attention_output_norm = "",
            .feed_forward_output_norm = "",
            .router = "",
            .expert_prefix = "",
            .gate = "",
            .up = "ff.in",
            .down = "ff.out"};
  }

  PositionEncoding position_encoding() const override { return PositionEncoding::rotary; }
  NormKind norm() const override { return NormKind::layer_norm; }
  QkvLayout qkv_layout() const override { return QkvLayout::separate; }
  QkNorm qk_norm() const override { return QkNorm::each_head; }
  bool scales_embedding() const override { return false; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::gelu; }
  Biases biases() const override { return Biases::qkv; }
  MatrixOrder matrix_order() const override { return MatrixOrder::outputs_first; }
  std::optional<FamilyRef> expert_family() const override { return std::nullopt; }

  std::string_view hugging_face_class() const override { return "ToyForCausalLM"; }
  bool stores_attention_masks() const override { return false; }
  bool ships_built_in_code() const override { return false; }

  ModelShape read_config(const Json& config) const override {
    const ConfigReader reader(config);
    return {.vocabulary = reader.size_or("toy_words", 1000),
            .layers = reader.size_or("toy_blocks", 1),
            .width = reader.size_or("toy_width", 8),
            .heads = reader.size_or("toy_heads", 1),
            .feed_forward = reader.size_or("toy_inner", 8),
            .stated_positions = reader.size_or("toy_length", 8)};
  }

  Json write_config(const ModelShape& shape) const override {
    return {{"toy_words", shape.vocabulary}, {"toy_blocks", shape.layers},      {"toy_width", shape.width},
            {"toy_heads", shape.heads},      {"toy_inner", shape.feed_forward}, {"toy_length", shape.positions()}};
  }

  GgufMapping gguf_mapping(const ModelShape& /*shape*/) const override {
    TensorNames names = standard_gguf_names;
    names.layer_prefix = "toy_blk.";
    names.up = "toy_in";
    return {"toy_gguf", names, GgufRope::halves};
  }
};

inline const ModelFamily& toy_family() {
  static const ToyFamily family{};
  return family;
}

constexpr ModelShape toy_shape{.vocabulary = 260,
                               .context = 16,
                               .layers = 2,
                               .width = 16,
                               .heads = 4,
                               .feed_forward = 24,
                               .family = toy_family,
                               .stated_positions = 16};

}  // namespace lullwork
