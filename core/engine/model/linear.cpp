#include "core/engine/model/linear.h"

#include <algorithm>

namespace lullwork {
namespace {

bool is_trained(const Weight* weight) { return weight != nullptr && weight->is_trained(); }

// The gradient of a matrix needs the matrix's input, and that of a bias does not.
bool needs_input(const Linear& layer) { return is_trained(layer.matrix) || is_trained(layer.adapter_a); }

bool trains_anything(const Linear& layer) {
  return needs_input(layer) || is_trained(layer.bias) || is_trained(layer.adapter_b);
}

// Holds what the backward pass needs of one linear layer.
struct Saved {
  Linear layer;
  GradientSlot output_gradient;
  // This is adapter_scale x (x A^T), of shape (N, rank).
  DeviceTensor low_rank;
};

// Sums the gradients that several layers give to their common input. It computes nothing if `wanted` is false.
class InputGradient {
 public:
  InputGradient(Backend& backend, bool wanted) : backend_(backend), wanted_(wanted) {}

  void add(const DeviceTensor& output_gradient, const Weight& weight) {
    if (!wanted_) return;
    const bool is_first = !sum_.defined();
    if (is_first) sum_ = backend_.allocate({output_gradient.size(0), weight.inputs()}, output_gradient.type());
    multiply_back(backend_, sum_, output_gradient, weight, {.accumulates = !is_first});
  }
  const DeviceTensor& sum() const { return sum_; }

 private:
  Backend& backend_;
  bool wanted_;
  DeviceTensor sum_;
};

void linear_backward(Backend& backend, const Saved& saved, const DeviceTensor& input, InputGradient& input_gradient) {
  const Linear& layer = saved.layer;
  const DeviceTensor output_gradient = take_gradient(saved.output_gradient).view({-1, layer.matrix->outputs()});
  add_weight_gradient(backend, *layer.matrix, input, output_gradient);
  if (is_trained(layer.bias)) backend.add_column_sums(layer.bias->gradient, output_gradient);
  input_gradient.add(output_gradient, *layer.matrix);
  if (layer.adapter_a == nullptr) return;
  add_weight_gradient(backend, *layer.adapter_b, saved.low_rank, output_gradient);
  const DeviceTensor low_rank_gradient = backend.allocate(saved.low_rank.shape(), output_gradient.type());
  multiply_back(backend, low_rank_gradient, output_gradient, *layer.adapter_b, {.scale = layer.adapter_scale});
  add_weight_gradient(backend, *layer.adapter_a, input, low_rank_gradient);
  input_gradient.add(low_rank_gradient, *layer.adapter_a);
}

}  // namespace

std::vector<Variable> linear(Tape& tape, const Variable& input, const std::vector<Linear>& layers) {
  Backend& backend = tape.backend();
  const DeviceTensor& x = input.value;
  std::vector<Variable> outputs;
  std::vector<Saved> all_saved;
  for (const Linear& layer : layers) {
    const DeviceTensor y = backend.allocate({x.size(0), layer.matrix->outputs()}, x.type());
    multiply_by(backend, y, x, *layer.matrix);
    if (layer.bias != nullptr) backend.add_bias(y, layer.bias->value);
    DeviceTensor low_rank;
    if (layer.adapter_a != nullptr) {
      low_rank = backend.allocate({x.size(0), layer.adapter_a->outputs()}, x.type());
      multiply_by(backend, low_rank, x, *layer.adapter_a, {.scale = layer.adapter_scale});
      multiply_by(backend, y, low_rank, *layer.adapter_b, {.accumulates = true});
    }
    outputs.push_back(tape.variable(y, input.is_tracked() || trains_anything(layer)));
    if (outputs.back().is_tracked()) all_saved.push_back({layer, outputs.back().gradient, low_rank});
  }
  if (all_saved.empty()) return outputs;
  const DeviceTensor kept = std::ranges::any_of(layers, needs_input) ? x : DeviceTensor();
  tape.record([&tape, all_saved, kept, slot = input.gradient] {
    InputGradient input_gradient(tape.backend(), slot != nullptr);
    for (const Saved& saved : all_saved) linear_backward(tape.backend(), saved, kept, input_gradient);
    tape.add_gradient(slot, input_gradient.sum());
  });
  return outputs;
}

Variable segmented_linear(Tape& tape, const Variable& input, const std::vector<const Weight*>& matrices,
                          const std::shared_ptr<const Segments>& segments) {
  Backend& backend = tape.backend();
  const DeviceTensor& x = input.value;
  const DeviceTensor y = backend.allocate({x.size(0), matrices.front()->outputs()}, x.type());
  for (int64_t i = 0; i < std::ssize(matrices); ++i)
    multiply_by(backend, y, x, *matrices[i], {.segments = segments.get(), .segment = i});
  Variable output = tape.variable(y, input.is_tracked() || std::ranges::any_of(matrices, &Weight::is_trained));
  if (!output.is_tracked()) return output;
  tape.record([&tape, &backend, input, matrices, segments, slot = output.gradient] {
    const DeviceTensor output_gradient = take_gradient(slot);
    for (int64_t i = 0; i < std::ssize(matrices); ++i)
      add_weight_gradient(backend, *matrices[i], input.value, output_gradient,
                          {.segments = segments.get(), .segment = i});
    if (!input.is_tracked()) return;
    const DeviceTensor gradient = backend.allocate(input.value.shape(), output_gradient.type());
    for (int64_t i = 0; i < std::ssize(matrices); ++i)
      multiply_back(backend, gradient, output_gradient, *matrices[i], {.segments = segments.get(), .segment = i});
    tape.add_gradient(input.gradient, gradient);
  });
  return output;
}

}  // namespace lullwork
