#include "core/tensors/updates/update_chain.h"

#include <cstring>

#include "core/base/binary.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/updates/noise.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

// An update of either format.
struct Change {
  Layout layout;
  std::function<void(const std::string& name, Tensor& tensor)> apply;
};

Change change_in(std::string_view update, const StoredTensors& weights) {
  if (is_nudge(update)) {
    return {layout_of(weights), [nudge = decode_nudge(update)](const std::string& name, Tensor& tensor) {
              apply_nudge(nudge, name, tensor);
            }};
  }
  const CodedDelta coded(update);
  return {coded.layout(), [coded](const std::string& name, Tensor& tensor) { coded.add_tensor_to(name, tensor, 1); }};
}

}  // namespace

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
  const StoredTensors stored = view_safetensors(snapshot);
  std::vector<Change> changes;
  for (const std::string_view update : updates) {
    for (const auto& [name, shape] : changes.emplace_back(change_in(update, stored)).layout) {
      if (!stored.contains(name) || stored.at(name).type != NumberType::f32)
        fail("The update's tensor {} does not fit the weights.", printable(name));
    }
  }
  write(0, snapshot.substr(0, sizeof(uint64_t) + number_at<uint64_t>(snapshot, 0)));
  Tensor tensor;
  for (const auto& [name, before] : stored) {
    std::string_view after = before.bytes;
    for (const Change& change : changes) {
      if (!change.layout.contains(name)) continue;
      if (after.data() == before.bytes.data()) {
        tensor.shape = before.shape;
        tensor.values.resize(after.size() / sizeof(float));
        std::memcpy(tensor.values.data(), after.data(), after.size());
        after = bytes_of(tensor);
      }
      change.apply(name, tensor);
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
