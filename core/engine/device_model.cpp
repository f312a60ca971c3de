#include "core/engine/device_model.h"

#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include "core/base/error.h"
#include "core/engine/optimiser.h"

namespace lullwork {
namespace {

template <class Number>
at::Tensor copy_to(at::Device device, const std::vector<Number>& values, at::IntArrayRef shape) {
  // from_blob wants a mutable pointer, and the view is only read.
  const at::Tensor view =
      at::from_blob(const_cast<Number*>(values.data()), shape, c10::CppTypeToScalarType<Number>::value);
  return view.to(device, view.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

Tensor copy_to_host(const at::Tensor& tensor) {
  const at::Tensor host = tensor.detach().cpu().contiguous();
  const auto* const values = host.const_data_ptr<float>();
  return {host.sizes().vec(), std::vector<float>(values, values + host.numel())};
}

at::Device torch_device(const Device& device) {
  return device.cuda_index ? at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(*device.cuda_index)) : at::kCPU;
}

DeviceWeights upload(const ModelWeights& weights, const ModelShape& shape, at::Device device,
                     at::ScalarType compute_type) {
  DeviceWeights uploaded;
  for (const auto& [name, tensor] : weights.trainable)
    uploaded.dense[name] = copy_to(device, tensor.values, tensor.shape);
  for (const auto& [name, tensor] : weights.frozen) {
    if (tensor.type == NumberType::nf4) {
      if (!is_hidden_matrix(name, tensor.shape.size())) fail("The tensor {} cannot be kept in 4 bits.", name);
      uploaded.quantised.try_emplace(name, tensor, stores_inputs_first(shape), device);
      continue;
    }
    const at::ScalarType half_type = tensor.type == NumberType::f16 ? at::kHalf : at::kBFloat16;
    uploaded.dense[name] = upload_bytes(tensor.bytes, tensor.type == NumberType::f32 ? at::kFloat : half_type, device)
                               .view(tensor.shape)
                               .to(tensor.shape.size() == 1 ? at::kFloat : compute_type);
  }
  return uploaded;
}

// Rows that pass through the model together.
struct MicroBatch {
  DecoderInput input;
  // Counted through all the rows: the inputs whose next token is scored, and those tokens.
  at::Tensor scored;
  at::Tensor targets;
};

MicroBatch upload_rows(Batch batch, const ModelShape& shape, at::Device device) {
  std::vector<int64_t> ids;
  std::vector<int64_t> positions;
  std::vector<int64_t> scored;
  std::vector<int64_t> targets;
  for (int64_t at = 0; at < std::ssize(batch); ++at) {
    const int64_t column = at % (shape.context + 1);
    if (column == shape.context) continue;
    if (batch[at + 1].scored) {
      scored.push_back(std::ssize(ids));
      targets.push_back(batch[at + 1].id);
    }
    ids.push_back(batch[at].id);
    positions.push_back(column == 0 || batch[at].starts_document ? 0 : positions.back() + 1);
  }
  const Shape sizes = {std::ssize(ids) / shape.context, shape.context};
  MicroBatch micro{{copy_to(device, ids, sizes)},
                   copy_to(device, scored, std::ssize(scored)),
                   copy_to(device, targets, std::ssize(targets))};
  // Without a mask, attention has faster kernels.
  if (shape.separate_documents && std::ranges::count(positions, 0) > sizes[0]) {
    micro.input.positions = copy_to(device, positions, sizes);
  }
  return micro;
}

}  // namespace

int64_t scored_targets(Batch batch, const ModelShape& shape) {
  int64_t count = 0;
  for (int64_t at = 0; at < std::ssize(batch); ++at) count += at % (shape.context + 1) != 0 && batch[at].scored ? 1 : 0;
  return count;
}

struct DeviceModel::State {
  State(Device& chosen, const ModelRef& model, const ModelWeights& weights)
      : device(chosen),
        where(torch_device(chosen)),
        compute_type(chosen.precision == Precision::bf16 ? at::kBFloat16 : at::kFloat),
        shape(model.shape),
        decoder(model, upload(weights, shape, where, compute_type), compute_type),
        training_loss(at::zeros({}, where)) {}

  // The head is the largest matrix, so it is spared the tokens that are not scored.
  at::Tensor summed_loss(const MicroBatch& micro) const {
    at::Tensor hidden = decoder.hidden(micro.input).flatten(0, 1);
    if (micro.scored.numel() < hidden.size(0)) hidden = hidden.index_select(0, micro.scored);
    return at::cross_entropy_loss(decoder.logits(hidden), micro.targets, {}, at::Reduction::Sum);
  }

  // The batch's summed loss times `scale`, by micro-batches. With gradients enabled, it leaves them in the parameters.
  at::Tensor pass(Batch batch, double scale, int64_t micro_rows, const std::function<void()>& between) const {
    const bool training = c10::GradMode::is_enabled();
    if (training) {
      for (const auto& [name, weight] : trained) weight.grad().zero_();
    }
    // All are copied first, since a copy waits for the device.
    std::vector<MicroBatch> micro_batches;
    for (Batch left = batch; !left.empty();) {
      const Batch rows = left.first(std::min<size_t>(left.size(), micro_rows * (shape.context + 1)));
      if (scored_targets(rows, shape) > 0) micro_batches.push_back(upload_rows(rows, shape, where));
      left = left.subspan(rows.size());
    }
    at::Tensor total = at::zeros({}, where);
    for (const MicroBatch& micro : micro_batches) {
      if (between && &micro != &micro_batches.front()) between();
      const at::Tensor loss = summed_loss(micro).mul(scale);
      // The layers that run may hold no trained tensor.
      if (training && loss.requires_grad()) loss.backward();
      total.add_(loss.detach());
    }
    return total;
  }

  at::Tensor pass_that_fits(Batch batch, double scale, const std::function<void()>& between = {}) {
    const int64_t rows = std::ssize(batch) / (shape.context + 1);
    while (true) {
      const int64_t micro_rows = std::min(micro_batch_rows(device, shape), rows);
      try {
        return pass(batch, scale, micro_rows, between);
      } catch (const c10::OutOfMemoryError&) {
        if (micro_rows == 1) fail("{} has too little free memory for even one row of this model.", device.name);
        device.micro_batch_tokens = micro_rows / 2 * shape.context;
      }
    }
  }

  Parameters training_state() const {
    Parameters state = optimiser->state();
    state.insert(trained.begin(), trained.end());
    state["loss"] = training_loss.view({1});
    return state;
  }

  std::vector<float> next_logits(const std::vector<int64_t>& ids) {
    const c10::NoGradGuard no_gradients;
    const at::Tensor hidden = decoder.hidden({.ids = copy_to(where, ids, {1, std::ssize(ids)}), .cache = &cache});
    return copy_to_host(decoder.logits(hidden[0][-1])).values;
  }

  Device& device;
  at::Device where;
  at::ScalarType compute_type;
  ModelShape shape;
  Decoder decoder;
  at::Tensor training_loss;
  Parameters trained;
  std::unique_ptr<Optimiser> optimiser;
  AttentionCache cache;
};

DeviceModel::DeviceModel(Device& device, const ModelRef& model, const ModelWeights& weights) {
  require_layout(layout_of(weights.trainable), trained_layout(model.shape), "weights");
  if (model.shape.has_adapter()) {
    Layout frozen;
    for (const auto& [name, tensor] : weights.frozen) frozen[name] = tensor.shape;
    require_layout(frozen, model_layout(model.shape), "frozen base");
  }
  state_ = std::make_unique<State>(device, model, weights);
}

DeviceModel::~DeviceModel() = default;

void DeviceModel::start_training(const Layout& trained, const OptimiserSettings& settings) {
  for (const auto& [name, shape] : trained) {
    const at::Tensor& weight = state_->decoder.parameters().at(name);
    weight.mutable_grad() = at::zeros_like(weight);
    state_->trained[name] = weight.requires_grad_();
  }
  state_->optimiser = std::make_unique<Optimiser>(state_->trained, settings, state_->compute_type);
}

void DeviceModel::compute_gradients(Batch batch, const std::function<void()>& between) {
  // A batch with nothing to score has a gradient of zero, not NaN.
  const int64_t targets = std::max<int64_t>(1, scored_targets(batch, state_->shape));
  state_->training_loss.add_(state_->pass_that_fits(batch, 1 / static_cast<double>(targets), between));
}

void DeviceModel::step(double rate_scale) { state_->optimiser->step(rate_scale); }

double DeviceModel::summed_training_loss() const { return state_->training_loss.item<double>(); }

TensorSet DeviceModel::trained_weights() const {
  TensorSet weights;
  for (const auto& [name, weight] : state_->trained) weights[name] = copy_to_host(weight);
  return weights;
}

TensorSet DeviceModel::gradients() const {
  TensorSet gradients;
  for (const auto& [name, weight] : state_->trained) gradients[name] = copy_to_host(weight.grad());
  return gradients;
}

TensorSet DeviceModel::training_state() const {
  TensorSet saved;
  for (const auto& [name, tensor] : state_->training_state()) saved[name] = copy_to_host(tensor);
  return saved;
}

int64_t DeviceModel::training_state_bytes() const {
  int64_t bytes = 0;
  for (const auto& [name, tensor] : state_->training_state()) bytes += static_cast<int64_t>(tensor.nbytes());
  return bytes;
}

void DeviceModel::restore_training_state(const TensorSet& saved, int64_t steps_taken) {
  const c10::NoGradGuard no_gradients;
  const Parameters live = state_->training_state();
  Layout layout;
  for (const auto& [name, tensor] : live) layout[name] = tensor.sizes().vec();
  require_layout(layout_of(saved), layout, "checkpoint");
  for (const auto& [name, tensor] : saved) live.at(name).copy_(copy_to(at::kCPU, tensor.values, tensor.shape));
  state_->optimiser->set_steps_taken(steps_taken);
}

double DeviceModel::summed_loss(Batch batch) {
  const c10::NoGradGuard no_gradients;
  return state_->pass_that_fits(batch, 1).item<double>();
}

Tensor DeviceModel::logits(Batch batch) const {
  const c10::NoGradGuard no_gradients;
  const Decoder& decoder = state_->decoder;
  return copy_to_host(decoder.logits(decoder.hidden(upload_rows(batch, state_->shape, state_->where).input)));
}

std::vector<float> DeviceModel::begin_text(std::span<const uint32_t> ids) {
  state_->cache = {};
  return state_->next_logits({ids.begin(), ids.end()});
}

std::vector<float> DeviceModel::extend_text(uint32_t id) { return state_->next_logits({int64_t{id}}); }

}  // namespace lullwork
