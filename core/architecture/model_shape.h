// Describes a decoder: its family, its sizes and its adapter.
#pragma once

#include <cstdint>
#include <optional>

#include "core/architecture/families/catalogue.h"

namespace lullwork {

// Holds the settings of Llama 3's RoPE scaling, which lowers the low frequencies so that the model reads longer texts.
struct RopeScaling {
  double factor = 1;
  double low_frequency_factor = 1;
  double high_frequency_factor = 4;
  int64_t original_positions = 8192;

  bool operator==(const RopeScaling&) const = default;
};

// Describes a LoRA adapter. Each matrix W inside the layers stays frozen, and acts as W + (alpha / rank) B A.
struct Adapter {
  int64_t rank = 0;
  double alpha = 0;
  // True for QLoRA, which stores the frozen matrices in 4 bits.
  bool quantised_base = false;

  double scale() const { return alpha / static_cast<double>(rank); }
  bool operator==(const Adapter&) const = default;
};

// Describes a mixture of experts. Each layer has several feed-forward blocks, and a router picks `chosen` of them for
// each token.
struct Mixture {
  int64_t experts = 0;
  int64_t chosen = 0;
  // The weight of the load-balancing loss, which spreads the tokens over the experts in training.
  double balance = 0;

  bool operator==(const Mixture&) const = default;
};
constexpr int64_t max_mixture_experts = 64;

struct ModelShape {
  int64_t vocabulary = 0;
  // The number of tokens in a row of training data.
  int64_t context = 0;
  int64_t layers = 0;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t feed_forward = 0;
  double rope_base = 10000;
  double norm_epsilon = 1e-5;

  FamilyRef family = llama_family;
  // Zero in these three means the default value. Read them through the functions below.
  int64_t stated_key_value_heads = 0;
  int64_t stated_head_width = 0;
  int64_t stated_positions = 0;
  // True if the embedding serves as the head too.
  bool tied_head = false;
  // These two add biases to those that the family always has.
  bool attention_bias = false;
  bool feed_forward_bias = false;
  std::optional<RopeScaling> rope_scaling;
  // True if the documents that share a row do not attend to each other, and each counts its positions from zero.
  bool separate_documents = false;
  // With an adapter of rank zero, the model's own weights are trained.
  Adapter adapter;
  Mixture mixture;

  int64_t key_value_heads() const { return stated_key_value_heads > 0 ? stated_key_value_heads : heads; }
  int64_t head_width() const { return stated_head_width > 0 ? stated_head_width : width / heads; }
  // Returns the length of the longest text that the model knows, which may exceed its context in training.
  int64_t positions() const { return stated_positions > 0 ? stated_positions : context; }
  bool has_adapter() const { return adapter.rank > 0; }
  bool is_mixture() const { return family->feed_forward() == FeedForwardKind::mixture_of_experts; }
  bool has_learned_positions() const { return family->position_encoding() == PositionEncoding::learned; }
  bool operator==(const ModelShape&) const = default;
};

// Throws an Error that explains the first rule that the shape breaks.
void validate(const ModelShape& model);

}  // namespace lullwork
