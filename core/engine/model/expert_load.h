// How a mixture's tokens are spread over its experts, and the loss that evens that out.
//
// A layer's loss is balance x experts x the sum over its experts of (share of the choices) x (mean probability), as in
// the Switch Transformer. The shares are those of the step before, so that the gradient is the same however a batch is
// cut. A unit's first step has none.
#pragma once

#include "core/engine/backend/backend.h"
#include "core/architecture/model_shape.h"

namespace lullwork {

class ExpertLoad {
 public:
  ExpertLoad(Backend& backend, const ModelShape& shape);

  // `token_scale` is what each token counts in the batch's gradient.
  void begin_batch(double token_scale);
  void end_step() const;

  // How often each expert was chosen in this batch, and in the last step. Both are (layers, experts).
  // A layer that is recomputed counts twice, which leaves its shares as they are.
  const DeviceTensor& counts() const { return counts_; }
  const DeviceTensor& last_counts() const { return last_counts_; }
  // The gradient of each probability, for each unit of its expert's share.
  double balance() const { return token_scale_ * mixture_.balance * static_cast<double>(mixture_.experts); }

 private:
  Backend& backend_;
  Mixture mixture_;
  double token_scale_ = 0;
  DeviceTensor counts_;
  DeviceTensor last_counts_;
};

}  // namespace lullwork
