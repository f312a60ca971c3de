#include "core/engine/model/device_model.h"

#include <algorithm>
#include <numeric>

#include "core/engine/backend/transfers.h"

namespace lullwork {
namespace {

// The gradient of a mean over many tokens would underflow in fp16. Each token's loss is therefore scaled by the first
// number, which is lowered whenever the gradients overflow.
constexpr double first_loss_scale = 256;
constexpr double least_loss_scale = 1.0 / 256;

ModelShape layers_run(const ModelRef& model) {
  ModelShape shape = model.shape;
  shape.layers = model.end_layer - model.first_layer;
  return shape;
}

ModelWeights checked(ModelWeights weights, const ModelRef& model, const TrainingOptions& training) {
  const ModelPartition partition =
      training.is_stage ? stage_partition(model.first_layer, model.end_layer) : ModelPartition();
  require_layout(layout_of(weights.trainable), held_layout(model.shape, partition), "weights");
  if (model.shape.has_adapter()) require_layout(layout_of(weights.frozen), model_layout(model.shape), "frozen base");
  return weights;
}

// Returns the weights that `trainable` does not replace.
Weights others_than(const StoredTensors& trainable, Weights weights, const ModelShape& shape) {
  require_layout(layout_of(trainable), trained_layout(shape), "weights");
  std::erase_if(weights, [&](const auto& entry) { return trainable.contains(entry.first); });
  return weights;
}

double sum_of(const std::vector<float>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

DeviceModel::DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights,
                         const TrainingOptions& training, Weights shared)
    : device_(device),
      backend_(verified_backend(device)),
      shape_(model.shape),
      optimiser_(backend_, training.tensors, training.is_stage ? std::nullopt : std::optional(training.optimiser),
                 device.compute_type(),
                 {{module_names(shape_).embedding + ".weight", head_tensor_name(shape_)}, training.token_counts}),
      decoder_(backend_, model, load_onto(device, weights, optimiser_, std::move(shared)), device.compute_type()),
      training_loss_(zeros_on(backend_, {1})),
      plan_(plan_passes(device, layers_run(model))),
      storage_(weights.storage) {
  if (shape_.is_mixture()) load_.emplace(backend_, shape_);
  if (device.precision == Precision::fp16) loss_scale_ = first_loss_scale;
}

DeviceModel::DeviceModel(const Device& device, const ModelRef& model, const ModelWeights& weights,
                         const TrainingOptions& training)
    : DeviceModel(device, model, checked(weights, model, training), training, {}) {}

DeviceModel::DeviceModel(const DeviceModel& sibling, const StoredTensors& trainable)
    : DeviceModel(sibling.device_, whole_model(sibling.shape_, Hash()),
                  {.trainable = trainable, .outlives_model = true}, {},
                  others_than(trainable, sibling.decoder_.weights(), sibling.shape_)) {}

DeviceTensor DeviceModel::pass(Batch batch, double scale, const std::function<void()>& between_micro_batches,
                               const LossWeights& weights) {
  const int64_t row_length = shape_.context + 1;
  const int64_t targets = scored_targets(batch, shape_);
  const int64_t tokens = std::ssize(batch) / row_length * shape_.context;
  DeviceTensor losses;
  retry_while_out_of_memory(batch, [&] {
    if (scale != 0) optimiser_.zero_gradients();
    if (load_) load_->begin_batch(scale * static_cast<double>(targets) / static_cast<double>(tokens));
    if (targets > 0) losses = backend_.allocate({targets}, ElementType::f32);
    int64_t done = 0;
    for (Batch left = batch; !left.empty();) {
      if (between_micro_batches && left.size() < batch.size()) between_micro_batches();
      const Batch rows = left.first(std::min<size_t>(left.size(), plan_.rows * row_length));
      left = left.subspan(rows.size());
      const int64_t count = scored_targets(rows, shape_);
      LossWeights own = weights;
      if (weights.of_target) own.of_target = [&](int64_t i, float loss) { return weights.of_target(done + i, loss); };
      if (count > 0) pass_micro_batch(rows, losses.rows(done, count), scale, own);
      done += count;
    }
  });
  return losses;
}

void DeviceModel::pass_micro_batch(Batch rows, const DeviceTensor& losses, double scale, const LossWeights& weights) {
  const int64_t row_count = std::ssize(rows) / (shape_.context + 1);
  std::unique_ptr<DeviceTimer> timer = scale != 0 && row_count > 1 ? backend_.start_timer() : nullptr;
  {
    Tape tape(backend_, scale != 0);
    MicroBatch micro = upload_rows(backend_, rows, shape_);
    micro.input.recompute = plan_.recompute;
    micro.input.skips_adapter = skips_adapter_;
    micro.input.load = load_ ? &*load_ : nullptr;
    // The head is the largest matrix, so the tokens that are not scored are dropped before it.
    const Variable hidden = select_rows(tape, decoder_.hidden(tape, micro.input), micro.scored);
    head().score(tape, losses, hidden, micro.targets, scale, weights);
  }
  if (!timer) return;
  timer->stop();
  slowdown_.record(std::move(timer), row_count);
  const std::optional<int64_t> slow_rows = slowdown_.slowed_rows();
  if (!slow_rows) return;
  plan_.rows = *slow_rows / 2;
  backend_.renew_budget();
}

void DeviceModel::retry_while_out_of_memory(Batch batch, const std::function<void()>& attempt) {
  const int64_t rows = std::ssize(batch) / (shape_.context + 1);
  while (true) {
    try {
      return backend_.guarded(attempt);
    } catch (const OutOfDeviceMemory&) {
      const std::optional<MemoryPlan> next = smaller_plan({std::min(plan_.rows, rows), plan_.recompute});
      if (!next) fail<OutOfDeviceMemory>("Not even one row of the model fits.");
      plan_ = *next;
      slowdown_ = {};
    }
  }
}

void DeviceModel::with_gradients(Batch batch, const std::function<void()>& between_micro_batches,
                                 const std::function<DeviceTensor(std::optional<double> gradient_scale)>& use,
                                 const LossWeights& weights) {
  // A batch with nothing to score has a gradient of zero, not NaN.
  const double per_token = 1 / static_cast<double>(std::max<int64_t>(1, scored_targets(batch, shape_)));
  while (true) {
    const DeviceTensor losses = pass(batch, loss_scale_.value_or(per_token), between_micro_batches, weights);
    const DeviceTensor squared_norm = use(loss_scale_ ? std::optional(*loss_scale_ / per_token) : std::nullopt);
    if (!loss_scale_ || !losses.defined() || std::isfinite(number_to_host(backend_, squared_norm))) {
      if (weights.objective) {
        backend_.add_sum(training_loss_, upload_values(backend_, {1}, {&*weights.objective, 1}), 1, false);
      } else if (losses.defined()) {
        backend_.add_sum(training_loss_, losses, per_token, false);
      }
      if (load_) load_->end_step();
      return;
    }
    *loss_scale_ /= 4;
    require_no_overflow(*loss_scale_ < least_loss_scale ? NAN : sum_of(copy_to_host(backend_, losses).values));
  }
}

void DeviceModel::require_no_overflow(double result) const {
  if (loss_scale_ && !std::isfinite(result)) throw Fp16Overflow("The model's numbers are too large for fp16.");
}

void DeviceModel::take_step(Batch batch, double rate_scale, const std::function<void()>& between_micro_batches,
                            const LossWeights& weights) {
  ++steps_taken_;
  with_gradients(
      batch, between_micro_batches,
      [&](std::optional<double> gradient_scale) {
        last_gradient_scale_ = gradient_scale.value_or(1);
        return last_squared_norm_ = optimiser_.step(steps_taken_, rate_scale, gradient_scale);
      },
      weights);
}

void DeviceModel::run_forward_and_backward(Batch batch) { pass(batch, 1); }

double DeviceModel::summed_training_loss() const { return number_to_host(backend_, training_loss_); }

std::optional<double> DeviceModel::last_gradient_norm() const {
  if (!last_squared_norm_.defined()) return std::nullopt;
  return std::sqrt(number_to_host(backend_, last_squared_norm_)) / last_gradient_scale_;
}

std::string DeviceModel::delta_from(const StoredTensors& start, int64_t bits) const {
  const Weights& trained = optimiser_.weights();
  Layout layout;
  for (const auto& [name, tensor] : trained) layout[name] = tensor.shape;
  const auto change_of = [&](const std::string& name) {
    // The change is written over the gradient, which is no longer needed, since the card may have no other room.
    DeviceTensor change = trained.at(name).gradient;
    upload_stored(backend_, change, start.at(name));
    backend_.combine(change, change, 1, trained.at(name).value, -1);
    return change;
  };
  if (bits == 1)
    return write_sign_delta(layout, [&](const std::string& name) { return copy_to_host(backend_, change_of(name)); });
  return write_delta(layout, [&](const std::string& name) { return backend_.code_delta(change_of(name)); });
}

Tensor DeviceModel::unscaled_gradient(const std::string& name, double gradient_scale) const {
  Tensor gradient = copy_to_host(backend_, optimiser_.weights().at(name).gradient);
  for (float& value : gradient.values) value /= static_cast<float>(gradient_scale);
  return gradient;
}

TensorSet DeviceModel::gradients(Batch batch, const LossWeights& weights) {
  TensorSet gradients;
  with_gradients(
      batch, {},
      [&](std::optional<double> gradient_scale) {
        for (const auto& [name, trained] : optimiser_.weights())
          gradients[name] = unscaled_gradient(name, gradient_scale.value_or(1));
        return optimiser_.summed_squared_gradients();
      },
      weights);
  return gradients;
}

StageResult DeviceModel::run_stage(const StagePass& pass, const std::function<void()>& between_micro_batches) {
  while (true) {
    StageResult result;
    retry_while_out_of_memory(pass.rows, [&] {
      optimiser_.zero_gradients();
      result = run_stage_pass({backend_, decoder_, shape_, plan_, device_.max_logits, loss_scale_.value_or(1)}, pass,
                              between_micro_batches);
    });
    if (!loss_scale_) return result;
    if (std::isfinite(sum_of(result.stream) + number_to_host(backend_, optimiser_.summed_squared_gradients())))
      return result;
    *loss_scale_ /= 4;
    require_no_overflow(!pass.backward || *loss_scale_ < least_loss_scale ? NAN : result.summed_loss);
  }
}

Tensor DeviceModel::stage_gradient(const std::string& name) const {
  return unscaled_gradient(name, loss_scale_.value_or(1));
}

Tensor DeviceModel::weight(const std::string& name) const {
  return copy_to_host(backend_, optimiser_.weights().at(name).value);
}

int64_t DeviceModel::held_bytes() const {
  int64_t bytes = optimiser_.state_bytes();
  for (const auto& [name, held] : decoder_.weights()) bytes += held.bytes();
  return bytes;
}

std::map<std::string, DeviceTensor> DeviceModel::live_training_state() const {
  std::map<std::string, DeviceTensor> state = optimiser_.state();
  state["loss"] = training_loss_;
  if (load_) state["load"] = load_->last_counts();
  return state;
}

TensorSet DeviceModel::training_state() const {
  TensorSet saved;
  for (const auto& [name, tensor] : live_training_state()) saved[name] = copy_to_host(backend_, tensor);
  return saved;
}

int64_t DeviceModel::training_state_bytes() const {
  int64_t bytes = 0;
  for (const auto& [name, tensor] : live_training_state()) bytes += tensor.bytes();
  return bytes;
}

void DeviceModel::restore_training_state(const StoredTensors& saved, int64_t steps_taken) {
  const std::map<std::string, DeviceTensor> live = live_training_state();
  Layout layout;
  for (const auto& [name, tensor] : live) layout[name] = tensor.shape();
  require_layout(layout_of(saved), layout, "checkpoint");
  for (const auto& [name, tensor] : saved) upload_stored(backend_, live.at(name), tensor);
  optimiser_.cast_weights();
  steps_taken_ = steps_taken;
}

double DeviceModel::summed_loss(Batch batch) { return sum_of(token_losses(batch)); }

std::vector<float> DeviceModel::base_token_losses(Batch batch, const std::function<void()>& between_micro_batches) {
  const std::unique_ptr<bool, void (*)(bool*)> restore(&skips_adapter_, [](bool* flag) { *flag = false; });
  skips_adapter_ = true;
  return token_losses(batch, between_micro_batches);
}

std::vector<float> DeviceModel::token_losses(Batch batch, const std::function<void()>& between_micro_batches) {
  const DeviceTensor losses = pass(batch, 0, between_micro_batches);
  if (!losses.defined()) return {};
  std::vector<float> values = copy_to_host(backend_, losses).values;
  require_no_overflow(sum_of(values));
  return values;
}

DeviceTensor DeviceModel::hidden(const DecoderInput& input) const {
  Tape tape(backend_, false);
  return decoder_.hidden(tape, input).value;
}

std::pair<DeviceTensor, DeviceTensor> DeviceModel::hidden_before_targets(Batch batch) const {
  const MicroBatch micro = upload_rows(backend_, batch, shape_);
  if (!micro.scored.defined()) return {};
  Tape tape(backend_, false);
  return {select_rows(tape, {hidden(micro.input)}, micro.scored).value, micro.targets};
}

std::vector<bool> DeviceModel::top1_matches(Batch batch) const {
  const auto [hidden, targets] = hidden_before_targets(batch);
  if (!targets.defined()) return {};
  const int64_t tokens = hidden.size(0);
  const DeviceTensor largest = backend_.allocate({tokens}, ElementType::f32);
  const DeviceTensor likeliest = backend_.allocate({tokens}, ElementType::i32);
  const int64_t chunk_tokens = head().tokens_per_chunk(ElementType::f32, hidden.type());
  for (int64_t first = 0; first < tokens; first += chunk_tokens) {
    const int64_t count = std::min(chunk_tokens, tokens - first);
    backend_.row_argmax(largest.rows(first, count), likeliest.rows(first, count),
                        head().logits(hidden.rows(first, count)));
  }
  require_no_overflow(sum_of(copy_to_host(backend_, largest).values));
  std::vector<bool> hits(tokens);
  const std::vector<int32_t> found = indices_to_host(backend_, likeliest);
  const std::vector<int32_t> wanted = indices_to_host(backend_, targets);
  for (int64_t i = 0; i < tokens; ++i) hits[i] = found[i] == wanted[i];
  return hits;
}

Tensor DeviceModel::expert_choices() const { return load_ ? copy_to_host(backend_, load_->counts()) : Tensor(); }

Tensor DeviceModel::logits(Batch batch) const {
  Tape tape(backend_, false);
  const DeviceTensor hidden = decoder_.hidden(tape, upload_rows(backend_, batch, shape_).input).value;
  return copy_to_host(backend_, head().logits(hidden).view({-1, shape_.context, shape_.vocabulary}));
}

std::vector<float> DeviceModel::next_logits(const DecoderInput& input) const {
  const DeviceTensor states = hidden(input);
  std::vector<float> next = copy_to_host(backend_, head().logits(states.rows(states.size(0) - 1, 1))).values;
  require_no_overflow(sum_of(next));
  return next;
}

std::vector<float> DeviceModel::begin_text(std::span<const uint32_t> ids) {
  if (!cache_) cache_.emplace(backend_, shape_, shape_.context, compute_type());
  text_length_ = static_cast<int32_t>(ids.size());
  std::vector<int32_t> positions(ids.size());
  std::iota(positions.begin(), positions.end(), 0);
  return next_logits(upload_for_cache(backend_, *cache_, {ids.begin(), ids.end()}, positions, positions, {}));
}

std::vector<float> DeviceModel::extend_text(uint32_t id) {
  if (!cache_) throw std::logic_error("A text must be begun before it is extended.");
  const int32_t position = text_length_++;
  return next_logits(
      upload_for_cache(backend_, *cache_, {static_cast<int32_t>(id)}, {position}, {position}, {0, 0, 0, text_length_}));
}

}  // namespace lullwork
