#include "core/tensors/update_chain.h"

#include <cstring>

#include "core/tensors/delta_codec.h"
#include "core/tensors/safetensors.h"

namespace lullwork {

std::string take_outer_step(OuterState& state, const TensorSet& mean_delta, float rate, float momentum) {
  require_layout(layout_of(state.momentum), layout_of(mean_delta), "outer momentum");
  require_layout(layout_of(state.residual), layout_of(mean_delta), "outer residual");
  for (const auto& [name, delta] : mean_delta) {
    std::vector<float>& velocity = state.momentum.at(name).values;
    std::vector<float>& owed = state.residual.at(name).values;
    for (size_t at = 0; at < owed.size(); ++at) {
      velocity[at] = (momentum * velocity[at]) + delta.values[at];
      // A delta is start minus end, so it points uphill.
      owed[at] -= rate * (delta.values[at] + (momentum * velocity[at]));
    }
  }
  std::string update = encode_delta(state.residual);
  CodedDelta(update).add_to(state.residual, -1);
  return update;
}

std::string apply_update(std::string snapshot, std::string_view update) {
  const CodedDelta coded(update);
  const StoredTensors stored = view_safetensors(snapshot);
  Tensor tensor;
  for (const auto& [name, shape] : coded.layout()) {
    const auto found = stored.find(name);
    if (found == stored.end() || found->second.type != NumberType::f32)
      fail("The update's tensor {} does not fit the weights.", printable(name));
    const std::string_view bytes = found->second.bytes;
    tensor.shape = found->second.shape;
    tensor.values.resize(bytes.size() / sizeof(float));
    std::memcpy(tensor.values.data(), bytes.data(), bytes.size());
    coded.add_tensor_to(name, tensor, 1);
    std::memcpy(&snapshot[bytes.data() - snapshot.data()], tensor.values.data(), bytes.size());
  }
  return snapshot;
}

}  // namespace lullwork
