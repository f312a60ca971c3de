// Records a forward pass for automatic differentiation. Each operation adds the step that computes its gradients.
#pragma once

#include "core/engine/backend/backend.h"

namespace lullwork {

// A slot gathers the gradient of a variable. It is null if no trained tensor comes before the variable, and it holds an
// undefined tensor until a gradient arrives. A gradient has its variable's type and number of elements.
using GradientSlot = std::shared_ptr<DeviceTensor>;

// A backward step keeps only the slots and the values that it needs, so that all other activations are freed early.
struct Variable {
  DeviceTensor value;
  GradientSlot gradient;

  bool is_tracked() const { return gradient != nullptr; }
  Variable view(Shape shape) const { return {value.view(std::move(shape)), gradient}; }
};

class Tape {
 public:
  // A tape that does not record serves for forward passes alone.
  Tape(Backend& backend, bool records) : backend_(backend), records_(records) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  Backend& backend() const { return backend_; }
  bool records() const { return records_; }

  // The variable gets a slot if the tape records and the variable needs a gradient.
  Variable variable(DeviceTensor value, bool needs_gradient) const;
  void record(std::function<void()> step) { steps_.push_back(std::move(step)); }
  // This never writes to a gradient that arrived earlier, so one tensor may be given to several slots.
  void add_gradient(const GradientSlot& slot, const DeviceTensor& gradient) const;

  // Runs the recorded steps from the last to the first, and frees what each holds once it has run.
  void backward(const GradientSlot& output_slot, DeviceTensor gradient);

 private:
  Backend& backend_;
  bool records_;
  std::vector<std::function<void()>> steps_;
};

// Empties the slot. The result is undefined if no gradient has arrived.
DeviceTensor take_gradient(const GradientSlot& slot);

}  // namespace lullwork
