// Holds a model on a device. Its interface uses plain values, so the jobs that are built on it know nothing of back
// ends.
#pragma once

#include "core/engine/model/head.h"
#include "core/engine/model/loading.h"
#include "core/engine/model/slowdown_detector.h"
#include "core/engine/model/stage.h"

namespace lullwork {

struct TrainingOptions {
  // These tensors get gradients and fresh optimiser state.
  Layout tensors;
  OptimiserSettings optimiser;
  // True for a pipeline stage, which has only the weights of its range of layers, and no optimiser state.
  bool is_stage = false;
  // With these, the embedding and the head take linear steps.
  std::vector<float> token_counts;
};

// This error means that the model's numbers overflow fp16 at every loss scale.
class Fp16Overflow : public Error {
 public:
  using Error::Error;
};

class DeviceModel {
 public:
  DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights,
              const TrainingOptions& training = {});
  // Loads other weights for the same model, which are not trained. With an adapter, the two models share the frozen
  // base.
  DeviceModel(const DeviceModel& sibling, const StoredTensors& trainable);
  DeviceModel(const DeviceModel&) = delete;
  DeviceModel& operator=(const DeviceModel&) = delete;

  // Returns how many rows pass through the model together.
  int64_t micro_batch_rows() const { return plan_.rows; }

  // Takes an optimiser step on the gradient of the batch's mean loss, which is the same however the batch is cut into
  // micro-batches. `between_micro_batches` is called between those, since a step of many rows can outlast a lease. Only
  // fp16 waits for the device, at the end of the step, to see whether the step must be taken again.
  void take_step(Batch batch, double rate_scale, const std::function<void()>& between_micro_batches = {},
                 const LossWeights& weights = {});
  // Returns the sum of the mean losses of all batches so far. It waits for the device.
  double summed_training_loss() const;
  // Returns the norm of the last step's gradient before clipping, if a step has been taken. It waits for the device.
  std::optional<double> last_gradient_norm() const;
  // Returns the coded delta: the trained tensors of `start` minus their present values.
  std::string delta_from(const StoredTensors& start, int64_t bits = 2) const;
  // Returns the gradients of the batch's mean loss, and adds that loss to the training loss.
  TensorSet gradients(Batch batch, const LossWeights& weights = {});
  // Runs the forward and backward passes of a step without the optimisers, so that the two can be timed separately.
  void run_forward_and_backward(Batch batch);

  // Runs a pipeline stage. Its gradients are those of the summed loss, and they last until the next pass.
  StageResult run_stage(const StagePass& pass, const std::function<void()>& between_micro_batches = {});
  Tensor stage_gradient(const std::string& name) const;
  Tensor weight(const std::string& name) const;
  // Returns the memory that the weights, the gradients and the optimiser state take on the device.
  int64_t held_bytes() const;

  // The training state is all that training has changed so far. Restoring a state of another layout throws an Error,
  // and changes nothing.
  TensorSet training_state() const;
  int64_t training_state_bytes() const;
  void restore_training_state(const StoredTensors& saved, int64_t steps_taken);

  // Returns the loss in nats, summed over the scored targets.
  double summed_loss(Batch batch);
  // Returns the loss of each scored target, in order.
  std::vector<float> token_losses(Batch batch, const std::function<void()>& between_micro_batches = {});
  // Does the same for the frozen base without its adapter.
  std::vector<float> base_token_losses(Batch batch, const std::function<void()>& between_micro_batches = {});
  // Returns, for each scored target, whether it is the model's likeliest token.
  std::vector<bool> top1_matches(Batch batch) const;
  // For a mixture, returns how often each expert was chosen in the last batch, as (layers, experts).
  Tensor expert_choices() const;
  // Returns the logits as (B, T, vocabulary), where B counts the rows and T is the context.
  Tensor logits(Batch batch) const;

  // Both return the logits of the next token. The text must not grow longer than the context.
  std::vector<float> begin_text(std::span<const uint32_t> ids);
  std::vector<float> extend_text(uint32_t id);

  // The code in sampling/ builds on the remaining functions, which leave their results on the device.
  Backend& backend() const { return backend_; }
  ElementType compute_type() const { return device_.compute_type(); }
  Head head() const { return {backend_, decoder_.head(), device_.max_logits}; }
  DeviceTensor hidden(const DecoderInput& input) const;
  // Returns the hidden states (N, C) from which the scored targets are predicted, and those targets (N). Both are
  // undefined if none is scored.
  std::pair<DeviceTensor, DeviceTensor> hidden_before_targets(Batch batch) const;
  // Throws Fp16Overflow if the model computes in fp16 and the result is not finite.
  void require_no_overflow(double result) const;

 private:
  DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights, const TrainingOptions& training,
              Weights shared);

  // Returns each scored token's loss, or an undefined tensor if none is scored. Unless `scale` is zero, the weights get
  // that multiple of the gradient of their sum.
  DeviceTensor pass(Batch batch, double scale, const std::function<void()>& between_micro_batches = {},
                    const LossWeights& weights = {});
  void pass_micro_batch(Batch rows, const DeviceTensor& losses, double scale, const LossWeights& weights);
  // Shrinks the plan each time that the attempt runs out of memory.
  void retry_while_out_of_memory(Batch batch, const std::function<void()>& attempt);
  // Computes the gradients and calls `use`, which returns a number that is finite if the gradients are. In fp16, `use`
  // is given the factor by which loss scaling has enlarged them.
  void with_gradients(Batch batch, const std::function<void()>& between_micro_batches,
                      const std::function<DeviceTensor(std::optional<double> gradient_scale)>& use,
                      const LossWeights& weights = {});
  Tensor unscaled_gradient(const std::string& name, double gradient_scale) const;
  std::map<std::string, DeviceTensor> live_training_state() const;
  std::vector<float> next_logits(const DecoderInput& input) const;

  Device device_;
  Backend& backend_;
  ModelShape shape_;
  Optimiser optimiser_;
  Decoder decoder_;
  DeviceTensor training_loss_;
  MemoryPlan plan_;
  SlowdownDetector slowdown_;
  std::shared_ptr<const TensorSet> storage_;
  std::optional<ExpertLoad> load_;
  // Only fp16 has a loss scale.
  std::optional<double> loss_scale_;
  int64_t steps_taken_ = 0;
  // The last step's gradients had these summed squares, while loss scaling enlarged them by this factor.
  DeviceTensor last_squared_norm_;
  double last_gradient_scale_ = 1;
  bool skips_adapter_ = false;
  // begin_text() makes this cache, which then holds one text of this length.
  std::optional<KvCache> cache_;
  int32_t text_length_ = 0;
};

}  // namespace lullwork
