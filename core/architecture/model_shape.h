// The family and sizes of a decoder, and how it is adapted.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lullwork {

enum class Architecture : uint8_t { llama, qwen2, qwen3, gpt2, mixtral };

// Both use transformers' model_type.
std::string_view name_of(Architecture architecture);
std::optional<Architecture> architecture_named(std::string_view name);

// Llama 3 slows its long rotations to reach further.
struct RopeScaling {
  double factor = 1;
  double low_frequency_factor = 1;
  double high_frequency_factor = 4;
  int64_t original_positions = 8192;

  bool operator==(const RopeScaling&) const = default;
};

// LoRA: each matrix W inside the layers stays frozen, and acts as W + (alpha / rank) B A.
struct Adapter {
  int64_t rank = 0;
  double alpha = 0;
  // The frozen matrices are stored in 4 bits.
  bool quantised_base = false;

  double scale() const { return alpha / static_cast<double>(rank); }
  bool operator==(const Adapter&) const = default;
};

// Mixtral: each layer has several feed-forward blocks, and a router that picks a few for each token.
struct Mixture {
  int64_t experts = 0;
  int64_t chosen = 0;
  // The weight in training of the loss that spreads the tokens over the experts.
  double balance = 0;

  bool operator==(const Mixture&) const = default;
};
constexpr int64_t max_mixture_experts = 64;

struct ModelShape {
  int64_t vocabulary = 0;
  // The tokens in a row.
  int64_t context = 0;
  int64_t layers = 0;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t feed_forward = 0;
  double rope_base = 10000;
  double norm_epsilon = 1e-5;

  Architecture architecture = Architecture::llama;
  // Zero in these three means the usual value. Read them through the functions below.
  int64_t stated_key_value_heads = 0;
  int64_t stated_head_width = 0;
  int64_t stated_positions = 0;
  // The embedding serves as the head too.
  bool tied_head = false;
  // Besides the biases that the architecture always has.
  bool attention_bias = false;
  bool feed_forward_bias = false;
  std::optional<RopeScaling> rope_scaling;
  // The documents that share a row do not see each other, and each counts its positions from zero.
  bool separate_documents = false;
  // Rank zero trains the model's own weights.
  Adapter adapter;
  Mixture mixture;

  int64_t key_value_heads() const { return stated_key_value_heads > 0 ? stated_key_value_heads : heads; }
  int64_t head_width() const { return stated_head_width > 0 ? stated_head_width : width / heads; }
  // The longest text that the model knows, which may exceed a row.
  int64_t positions() const { return stated_positions > 0 ? stated_positions : context; }
  bool has_adapter() const { return adapter.rank > 0; }
  bool is_mixture() const { return architecture == Architecture::mixtral; }
  bool operator==(const ModelShape&) const = default;
};

// Explains the rule that a shape breaks.
void validate(const ModelShape& model);

}  // namespace lullwork
