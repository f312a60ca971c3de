// A model loaded onto a device. It speaks in plain values, so the jobs built on it know nothing of back ends.
#pragma once

#include "core/engine/model/head.h"
#include "core/engine/model/loading.h"
#include "core/engine/model/slowdown_watch.h"
#include "core/engine/model/stage.h"

namespace lullwork {

// These tensors get gradients and fresh optimiser state.
struct Training {
  Layout tensors;
  OptimiserSettings optimiser;
  // It has only the weights of its range of layers, and no optimiser state.
  bool is_stage = false;
};

// The model's numbers outgrow fp16, whatever the loss scale.
class BeyondFp16 : public Error {
 public:
  using Error::Error;
};

class DeviceModel {
 public:
  DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights, const Training& training = {});
  // Other weights for the same model, not to be trained. Under an adapter, the two share the frozen base.
  DeviceModel(const DeviceModel& sibling, const StoredTensors& trainable);
  DeviceModel(const DeviceModel&) = delete;
  DeviceModel& operator=(const DeviceModel&) = delete;

  // That pass through the model together.
  int64_t rows_at_once() const { return plan_.rows; }

  // On the gradient of the batch's mean loss, which is the same however it is cut into micro-batches.
  // `between` is called between them, since a step of many rows can outlast a lease.
  // Only fp16 waits for the device, once the step is over, to see whether it must be taken again.
  void take_step(Batch batch, double rate_scale, const std::function<void()>& between = {});
  // The sum of the mean losses of all batches so far. It waits for the device.
  double summed_training_loss() const;
  // The trained tensors of `start` minus what they are now, coded.
  std::string delta_from(const StoredTensors& start) const;
  // Of the batch's mean loss, which is added to the training loss.
  TensorSet gradients(Batch batch);
  // The forward and backward passes of a step without the optimisers, so that they can be timed apart.
  void rehearse_passes(Batch batch);

  // For a stage. Its gradients are of the summed loss, and last until the next pass.
  StageResult run_stage(const StagePass& pass, const std::function<void()>& between = {});
  Tensor stage_gradient(const std::string& name) const;
  Tensor weight(const std::string& name) const;
  // Of the weights, the gradients and the optimisers, as they lie on the device.
  int64_t held_bytes() const;

  // All that training has changed so far. Restoring a state of another layout is an Error, and changes nothing.
  TensorSet training_state() const;
  int64_t training_state_bytes() const;
  void restore_training_state(const StoredTensors& saved, int64_t steps_taken);

  // In nats, summed over the scored targets.
  double summed_loss(Batch batch);
  // One for each scored target, in order.
  std::vector<float> token_losses(Batch batch);
  // Likewise: whether it is the likeliest token.
  std::vector<bool> token_hits(Batch batch) const;
  // Of a mixture: how often each expert was chosen in the last batch, as (layers, experts).
  Tensor expert_choices() const;
  // (rows, context, vocabulary)
  Tensor logits(Batch batch) const;

  // Both return the logits of the next token. The text may not outgrow the context.
  std::vector<float> begin_text(std::span<const uint32_t> ids);
  std::vector<float> extend_text(uint32_t id);

 private:
  DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights, const Training& training,
              Weights shared);

  Head head() const { return {backend_, decoder_.head(), device_.logits_at_once}; }
  // Returns each scored token's loss, or an undefined tensor if none is scored. Unless `scale` is zero, the weights get
  // that multiple of the gradient of their sum.
  DeviceTensor pass(Batch batch, double scale, const std::function<void()>& between = {});
  void pass_micro_batch(Batch rows, const DeviceTensor& losses, double scale);
  // Shrinks the plan each time that the attempt runs out of memory.
  void until_it_fits(Batch batch, const std::function<void()>& attempt);
  // Computes the gradients and calls `use`, which returns a number that is finite if they are. In fp16 it is told how
  // many times too large they are.
  void with_gradients(Batch batch, const std::function<void()>& between,
                      const std::function<DeviceTensor(std::optional<double> excess)>& use);
  Tensor unscaled_gradient(const std::string& name, double excess) const;
  // Throws BeyondFp16 if the model computes in fp16 and the result is not finite.
  void require_range(double result) const;
  std::map<std::string, DeviceTensor> live_training_state() const;
  std::vector<float> next_logits(std::span<const uint32_t> ids);

  Device device_;
  Backend& backend_;
  ModelShape shape_;
  Optimiser optimiser_;
  Decoder decoder_;
  DeviceTensor training_loss_;
  MemoryPlan plan_;
  SlowdownWatch slowdown_;
  std::shared_ptr<const TensorSet> made_;
  std::optional<ExpertLoad> load_;
  // Only for fp16.
  std::optional<double> loss_scale_;
  int64_t steps_taken_ = 0;
  AttentionCache cache_;
};

}  // namespace lullwork
