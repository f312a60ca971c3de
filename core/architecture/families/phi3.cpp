// Defines Phi-3, to which Phi-4 and Phi-4-mini belong too. It is Llama with fused matrices, and may have LongRoPE, a
// sliding window, and heads that are only partly rotated.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/architecture/families/rope_config.h"

namespace lullwork {
namespace {

// The first Phi-3 models called LongRoPE "su" or "yarn".
Json with_todays_rope_keys(Json config) {
  Json rope = rope_settings_in(config);
  const std::string kind = ConfigReader(rope).text_or("rope_type", ConfigReader(rope).text_or("type", ""));
  if (kind == "su" || kind == "yarn") rope["rope_type"] = "longrope";
  config["rope_scaling"] = rope;
  config["original_max_position_embeddings"] = ConfigReader(config).size_or("original_max_position_embeddings", 4096);
  return config;
}

class Phi3Family final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "phi3"; }
  std::string_view title() const override { return "Phi-3"; }
  std::string_view example_model() const override { return "microsoft/Phi-4-mini-instruct"; }
  std::string_view hugging_face_class() const override { return "Phi3ForCausalLM"; }

  TensorNames tensor_names() const override {
    TensorNames names = LlamaStyleFamily::tensor_names();
    names.fused_qkv = "self_attn.qkv_proj";
    names.query = names.key = names.value = names.gate = "";
    names.up = "mlp.gate_up_proj";
    return names;
  }

  QkvLayout qkv_layout() const override { return QkvLayout::fused; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::fused_swiglu; }
  bool ships_built_in_code() const override { return true; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(with_todays_rope_keys(config), {.vocabulary = 32064,
                                                                               .feed_forward = 8192,
                                                                               .positions = 4096,
                                                                               .norm_epsilon = 1e-5,
                                                                               .rope_base = 1e4,
                                                                               .key_value_heads = std::nullopt,
                                                                               .head_width = std::nullopt,
                                                                               .width = 3072,
                                                                               .rotates_partly = true});
    shape.window = read_sliding_window(config, shape, 0, layers_where(shape, [](int64_t) { return true; }));
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["sliding_window"] = write_sliding_window(shape);
    config["original_max_position_embeddings"] =
        shape.rope_scaling ? shape.rope_scaling->original_positions : shape.positions();
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_other_rope_scaling(shape, RopeKind::longrope);
    refuse_own_head_width(shape);
    return {"phi3", standard_gguf_names, GgufRope::halves};
  }
};

}  // namespace

const ModelFamily& phi3_family() {
  static const Phi3Family family{};
  return family;
}

}  // namespace lullwork
