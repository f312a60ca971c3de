// Defines Mixtral, which is Llama with a mixture of experts in place of each feed-forward block.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

class MixtralFamily final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "mixtral"; }
  std::string_view title() const override { return "Mixtral"; }
  std::string_view example_model() const override { return ""; }

  TensorNames tensor_names() const override {
    TensorNames names = LlamaStyleFamily::tensor_names();
    names.router = "block_sparse_moe.gate";
    names.expert_prefix = "block_sparse_moe.experts.";
    names.gate = "w1";
    names.up = "w3";
    names.down = "w2";
    return names;
  }

  FeedForwardKind feed_forward() const override { return FeedForwardKind::mixture_of_experts; }
  std::optional<FamilyRef> expert_family() const override { return FamilyRef(llama_family); }

  std::string_view hugging_face_class() const override { return "MixtralForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 32000,
                                                        .feed_forward = 14336,
                                                        .positions = 131072,
                                                        .norm_epsilon = 1e-5,
                                                        .rope_base = 1e6,
                                                        .key_value_heads = 8,
                                                        .head_width = std::nullopt});
    const ConfigReader reader(config);
    shape.mixture = {.experts = reader.size_or("num_local_experts", 8),
                     .chosen = reader.size_or("num_experts_per_tok", 2),
                     .balance = reader.number_or("router_aux_loss_coef", 0.001)};
    if (reader.size_or("sliding_window", shape.stated_positions) < shape.stated_positions)
      fail("It attends through a sliding window (sliding_window), which Lullwork does not compute for Mixtral.");
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["num_local_experts"] = shape.mixture.experts;
    config["num_experts_per_tok"] = shape.mixture.chosen;
    config["router_aux_loss_coef"] = shape.mixture.balance;
    config["sliding_window"] = nullptr;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_other_rope_scaling(shape, RopeKind::llama3);
    TensorNames names = standard_gguf_names;
    names.gate = "ffn_gate_exps";
    names.up = "ffn_up_exps";
    names.down = "ffn_down_exps";
    return {"llama", names, GgufRope::interleaved};
  }
};

}  // namespace

const ModelFamily& mixtral_family() {
  static const MixtralFamily family{};
  return family;
}

}  // namespace lullwork
