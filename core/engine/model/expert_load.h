// Counts how a mixture's tokens are spread over its experts, for the load-balancing loss.
//
// As in the Switch Transformer, a layer's loss is balance x experts x the sum over its experts of (fraction of the
// choices) x (mean probability). The fractions are those of the step before, so that the gradient is the same however a
// batch is cut. A unit's first step therefore has no such loss.
#pragma once

#include "core/architecture/model_shape.h"
#include "core/engine/backend/backend.h"

namespace lullwork {

class ExpertLoad {
 public:
  ExpertLoad(Backend& backend, const ModelShape& shape);

  // `token_scale` is the weight of each token in the batch's gradient.
  void begin_batch(double token_scale);
  void end_step() const;

  // These count how often each expert was chosen in this batch and in the last step. Both are (layers, experts). A
  // recomputed layer counts twice, which leaves its fractions as they are.
  const DeviceTensor& counts() const { return counts_; }
  const DeviceTensor& last_counts() const { return last_counts_; }
  // The gradient of each router probability is this number times its expert's fraction of the choices.
  double balance() const { return token_scale_ * mixture_.balance * static_cast<double>(mixture_.experts); }

 private:
  Backend& backend_;
  Mixture mixture_;
  double token_scale_ = 0;
  DeviceTensor counts_;
  DeviceTensor last_counts_;
};

}  // namespace lullwork
