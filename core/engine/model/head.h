// Turns the decoder's hidden states into logits and losses. Only a few tokens' logits exist at a time.
#pragma once

#include "core/engine/model/tape.h"
#include "core/engine/model/weight.h"

namespace lullwork {

// Gives each scored target a weight of its own in the gradient, as reinforcement learning needs.
struct LossWeights {
  // The logits are divided by this.
  double temperature = 1;
  // Returns the weight of the target with this index, given its loss. If the function is empty, every weight is 1.
  std::function<float(int64_t target, float loss)> of_target;
  // If this is set, it counts as the batch's training loss in place of the mean cross-entropy.
  std::optional<float> objective = {};
};

class Head {
 public:
  // `max_logits` counts logits in the compute type. The matrix must outlive the head.
  Head(Backend& backend, const Weight& matrix, int64_t max_logits)
      : backend_(backend), matrix_(matrix), max_logits_(max_logits) {}

  // Writes each token's cross-entropy to `losses`. If the tape records, it then runs the backward pass of the whole
  // model, for `scale` times their sum.
  void score(Tape& tape, const DeviceTensor& losses, const Variable& hidden, const DeviceTensor& targets, double scale,
             const LossWeights& weights = {}) const;

  // Turns (N, C) into (N, vocabulary). The logits are always fp32, since 16 bits often change the likeliest token.
  DeviceTensor logits(const DeviceTensor& hidden) const;
  // Returns how many tokens' logits of this type fit into the memory that is allowed for them.
  int64_t tokens_per_chunk(ElementType type, ElementType compute_type) const;

 private:
  // Multiplies each row of the logits' gradient by its target's weight. It waits for the device.
  DeviceTensor weighted(const DeviceTensor& gradient, const DeviceTensor& losses, int64_t first_target,
                        const LossWeights& weights) const;

  Backend& backend_;
  const Weight& matrix_;
  int64_t max_logits_;
};

}  // namespace lullwork
