// Puts a model's stored tensors onto a device.
#pragma once

#include "core/engine/backend/device.h"
#include "core/engine/model/optimiser.h"

namespace lullwork {

struct ModelWeights {
  // These have the layout of trained_layout(), or of held_layout() for a pipeline stage.
  StoredTensors trainable;
  // With an adapter, these are the tensors of the model under it.
  StoredTensors frozen;
  // True if the bytes outlive the model, so that a CPU can use the untrained tensors without copying them.
  bool outlives_model = false;
  // This owns the tensors that `trainable` views, if no blob holds them.
  std::shared_ptr<const TensorSet> storage;
};

// Returns all of the model's weights: the optimiser's, which this sets; the untrained ones, which it uploads; and
// `shared`, which are on the device already.
Weights load_onto(const Device& device, const ModelWeights& stored, const Optimiser& optimiser, Weights shared);

}  // namespace lullwork
