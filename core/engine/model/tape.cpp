#include "core/engine/model/tape.h"

#include <utility>

namespace lullwork {

Variable Tape::variable(DeviceTensor value, bool needs_gradient) const {
  return {std::move(value), records_ && needs_gradient ? std::make_shared<DeviceTensor>() : nullptr};
}

void Tape::add_gradient(const GradientSlot& slot, const DeviceTensor& gradient) const {
  if (!slot) return;
  if (!slot->defined()) {
    *slot = gradient;
    return;
  }
  const DeviceTensor sum = backend_.allocate(gradient.shape(), gradient.type());
  backend_.combine(sum, slot->view(gradient.shape()), 1, gradient, 1);
  *slot = sum;
}

void Tape::backward(const GradientSlot& output_slot, DeviceTensor gradient) {
  if (!output_slot) return steps_.clear();
  *output_slot = std::move(gradient);
  for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
}

DeviceTensor take_gradient(const GradientSlot& slot) { return slot ? std::exchange(*slot, {}) : DeviceTensor(); }

}  // namespace lullwork
