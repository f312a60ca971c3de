// Describes a decoder: its family, its sizes and its adapter.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/architecture/families/catalogue.h"

namespace lullwork {

enum class RopeKind : uint8_t { llama3, linear, yarn, longrope };
// The names are those of rope_type in transformers.
std::string_view name_of(RopeKind kind);
std::optional<RopeKind> rope_kind_named(std::string_view name);

// Describes how RoPE's frequencies are lowered, so that the model reads longer texts than it was first trained on.
struct RopeScaling {
  double factor = 1;
  // A pair of channels that turns fewer times than the first number within the original positions is slowed by the
  // whole factor. One that turns more often than the second keeps its frequency. YaRN calls them beta_slow and
  // beta_fast.
  double low_frequency_factor = 1;
  double high_frequency_factor = 4;
  int64_t original_positions = 8192;
  RopeKind kind = RopeKind::llama3;
  // YaRN and LongRoPE multiply the rotated channels by this.
  double attention_factor = 1;
  // LongRoPE has a divisor for each pair. The long ones serve a context that exceeds the original positions.
  std::vector<double> short_divisors = {};
  std::vector<double> long_divisors = {};

  bool operator==(const RopeScaling&) const = default;
};
inline RopeScaling usual_yarn() { return {.high_frequency_factor = 32, .kind = RopeKind::yarn}; }

constexpr int64_t max_model_layers = 256;
using LayerSet = std::bitset<max_model_layers>;

// In these layers, a token attends to itself and to the `tokens` - 1 before it.
struct SlidingWindow {
  int64_t tokens = 0;
  LayerSet layers = {};
  // Unless this is zero, those layers rotate with this base, and without scaling.
  double rope_base = 0;

  bool operator==(const SlidingWindow&) const = default;
};

// Holds the constants by which some families multiply their activations.
struct Multipliers {
  double embedding = 1;
  // This multiplies each block's output.
  double residual = 1;
  // This multiplies the attention scores. Zero means the usual 1 / sqrt(head width).
  double attention = 0;
  // The logits are divided by this.
  double logits_divisor = 1;

  bool operator==(const Multipliers&) const = default;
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
  SlidingWindow window;
  // These layers have no position encoding.
  LayerSet unrotated_layers;
  // RoPE rotates only this many channels at the start of each head. Zero means all of them.
  int64_t stated_rotated_width = 0;
  Multipliers multipliers;

  int64_t key_value_heads() const { return stated_key_value_heads > 0 ? stated_key_value_heads : heads; }
  int64_t head_width() const { return stated_head_width > 0 ? stated_head_width : width / heads; }
  int64_t rotated_width() const { return stated_rotated_width > 0 ? stated_rotated_width : head_width(); }
  // Returns the length of the longest text that the model knows, which may exceed its context in training.
  int64_t positions() const { return stated_positions > 0 ? stated_positions : context; }
  // Returns the longest context that a model gets unless its owner asks, since LongRoPE rotates differently in a
  // longer.
  int64_t usual_positions() const {
    return rope_scaling && rope_scaling->kind == RopeKind::longrope
               ? std::min(positions(), rope_scaling->original_positions)
               : positions();
  }
  bool has_adapter() const { return adapter.rank > 0; }
  bool is_mixture() const { return family->feed_forward() == FeedForwardKind::mixture_of_experts; }
  bool has_learned_positions() const { return family->position_encoding() == PositionEncoding::learned; }
  bool operator==(const ModelShape&) const = default;
};

// Throws an Error that explains the first rule that the shape breaks.
void validate(const ModelShape& model);

}  // namespace lullwork
