// Plans how many rows pass through a model at once, given the memory that is free.
#pragma once

#include "core/architecture/model_shape.h"

namespace lullwork {

// Describes one micro-batch. Every plan gives the same gradient.
struct MemoryPlan {
  int64_t rows = 1;
  // True for activation checkpointing: only each layer's input is kept, and the backward pass runs the layer again.
  // That costs a third more time.
  bool recompute = false;

  bool operator==(const MemoryPlan&) const = default;
};

// A micro-batch has at most this many tokens.
constexpr int64_t gpu_micro_batch_tokens = 16384;
constexpr int64_t cpu_micro_batch_tokens = 2048;
// At most this many logits exist at once.
constexpr int64_t gpu_logits = 128 << 20;
constexpr int64_t cpu_logits = 8 << 20;
// A parameter group has at most this many weights, since Muon orthogonalises a whole group at once.
constexpr int64_t max_param_group_weights = 16 << 20;
// An fp32 product converts at most this many weights of a 16-bit matrix at once.
constexpr int64_t widened_weights = 16 << 20;

// Returns the memory that a pass needs besides the weights, their gradients and the optimiser state. `number_bytes` is
// the size of the compute type: 2 or 4.
int64_t pass_bytes(const ModelShape& model, MemoryPlan plan, int64_t number_bytes);

// Returns the fastest plan that fits, or else the smallest plan.
MemoryPlan plan_passes(const ModelShape& model, int64_t max_rows, int64_t number_bytes, int64_t free_bytes);

// Returns the plan to try after running out of memory, or nothing if this plan is the smallest.
std::optional<MemoryPlan> smaller_plan(MemoryPlan plan);

}  // namespace lullwork
