// How many rows pass through a model at once, given the memory that is free.
#pragma once

#include "core/architecture/model_shape.h"

namespace lullwork {

// Every plan gives the same gradient.
struct MemoryPlan {
  int64_t rows = 1;
  // Only each layer's input is kept, and the backward pass runs the layer again. That costs a third more time.
  bool recompute = false;

  bool operator==(const MemoryPlan&) const = default;
};

// The most tokens in the model at once.
constexpr int64_t gpu_micro_batch_tokens = 16384;
constexpr int64_t cpu_micro_batch_tokens = 2048;
// The logits that exist at once.
constexpr int64_t gpu_logits = 128 << 20;
constexpr int64_t cpu_logits = 8 << 20;
// The weights that Muon orthogonalises at once.
constexpr int64_t pack_weights = 16 << 20;
// The weights of a 16-bit matrix that an fp32 product widens at once.
constexpr int64_t widened_weights = 16 << 20;

// What a pass needs besides the weights, their gradients and the optimisers. `number_bytes` is 2 or 4.
int64_t pass_bytes(const ModelShape& model, MemoryPlan plan, int64_t number_bytes);

// The fastest that fits, or else the smallest.
MemoryPlan plan_passes(const ModelShape& model, int64_t most_rows, int64_t number_bytes, int64_t free_bytes);

// For when memory has run out all the same. Nothing after the smallest.
std::optional<MemoryPlan> smaller(MemoryPlan plan);

}  // namespace lullwork
