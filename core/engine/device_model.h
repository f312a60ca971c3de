// A model loaded onto a device. It speaks in plain values, so the jobs built on it compile without libtorch.
#pragma once

#include <functional>
#include <memory>

#include "core/engine/device.h"
#include "core/jobs/job.h"
#include "core/tensors/shard.h"
#include "core/tensors/stored_tensor.h"

namespace lullwork {

// Whole rows, each of the model's context plus one tokens.
using Batch = std::span<const Token>;

int64_t scored_targets(Batch batch, const ModelShape& shape);

struct ModelWeights {
  // With the layout of trained_layout().
  TensorSet trainable;
  // The model under an adapter. It is copied straight to the device, in no more bits than the device computes with.
  StoredTensors frozen;
};

class DeviceModel {
 public:
  DeviceModel(Device& device, const ModelRef& model, const ModelWeights& weights);
  ~DeviceModel();
  DeviceModel(const DeviceModel&) = delete;
  DeviceModel& operator=(const DeviceModel&) = delete;

  // Gives these tensors gradients and fresh optimiser state.
  void start_training(const Layout& trained, const OptimiserSettings& settings);
  // The gradient of the batch's mean loss, the same however it is cut into micro-batches.
  // `between` is called between them, since a step of many rows can outlast a lease.
  void compute_gradients(Batch batch, const std::function<void()>& between = {});
  void step(double rate_scale);
  // The sum of the mean losses of all batches so far. It waits for the device.
  double summed_training_loss() const;
  TensorSet trained_weights() const;
  TensorSet gradients() const;

  // All that training has changed so far. Restoring a state of another layout is an Error, and changes nothing.
  TensorSet training_state() const;
  int64_t training_state_bytes() const;
  void restore_training_state(const TensorSet& saved, int64_t steps_taken);

  // In nats, summed over the scored targets.
  double summed_loss(Batch batch);
  // (rows, context, vocabulary)
  Tensor logits(Batch batch) const;

  // Both return the logits of the next token. The text may not outgrow the context.
  std::vector<float> begin_text(std::span<const uint32_t> ids);
  std::vector<float> extend_text(uint32_t id);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lullwork
