#include "core/tensors/update_chain.h"

#include <cstring>

#include "core/base/binary.h"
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

void write_updated(std::string_view snapshot, const std::vector<std::string_view>& updates,
                   const std::function<void(int64_t offset, std::string_view bytes)>& write) {
  const std::vector<CodedDelta> coded(updates.begin(), updates.end());
  const StoredTensors stored = view_safetensors(snapshot);
  for (const CodedDelta& update : coded) {
    for (const auto& [name, shape] : update.layout()) {
      if (!stored.contains(name) || stored.at(name).type != NumberType::f32)
        fail("The update's tensor {} does not fit the weights.", printable(name));
    }
  }
  write(0, snapshot.substr(0, sizeof(uint64_t) + number_at<uint64_t>(snapshot, 0)));
  Tensor tensor;
  for (const auto& [name, before] : stored) {
    std::string_view after = before.bytes;
    for (const CodedDelta& update : coded) {
      if (!update.layout().contains(name)) continue;
      if (after.data() == before.bytes.data()) {
        tensor.shape = before.shape;
        tensor.values.resize(after.size() / sizeof(float));
        std::memcpy(tensor.values.data(), after.data(), after.size());
        after = bytes_of(tensor);
      }
      update.add_tensor_to(name, tensor, 1);
    }
    write(before.bytes.data() - snapshot.data(), after);
  }
}

std::string apply_update(std::string snapshot, std::string_view update) {
  write_updated(snapshot, {update}, [&](int64_t offset, std::string_view bytes) {
    std::memmove(&snapshot[offset], bytes.data(), bytes.size());
  });
  return snapshot;
}

}  // namespace lullwork
