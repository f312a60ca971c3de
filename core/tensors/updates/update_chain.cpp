#include "core/tensors/updates/update_chain.h"

#include <cstring>

#include "core/base/binary.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/evolution_strategies.h"

namespace lullwork {
namespace {

// Hides whether an update is a coded one or one of evolution strategies.
struct DecodedUpdate {
  Layout layout;
  std::function<void(const std::string& name, Tensor& tensor)> apply;
};

DecodedUpdate decode_update(std::string_view update, const StoredTensors& weights) {
  if (is_es_update(update)) {
    return {layout_of(weights), [decoded = decode_es_update(update)](const std::string& name, Tensor& tensor) {
              apply_es_update(decoded, name, tensor);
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
    std::vector<float>& residual = state.residual.at(name).values;
    for (size_t i = 0; i < residual.size(); ++i) {
      velocity[i] = (momentum * velocity[i]) + delta.values[i];
      // A delta is the starting weights minus the final ones, so it points uphill as a gradient does.
      residual[i] -= rate * (delta.values[i] + (momentum * velocity[i]));
    }
  }
  std::string update = encode_delta(state.residual);
  CodedDelta(update).add_to(state.residual, -1);
  return update;
}

void write_updated(std::string_view snapshot, const std::vector<std::string_view>& updates,
                   const std::function<void(int64_t offset, std::string_view bytes)>& write) {
  const StoredTensors stored = view_safetensors(snapshot);
  std::vector<DecodedUpdate> decoded_updates;
  for (const std::string_view update : updates) {
    for (const auto& [name, shape] : decoded_updates.emplace_back(decode_update(update, stored)).layout) {
      if (!stored.contains(name) || stored.at(name).type != NumberType::f32)
        fail("The update's tensor {} does not fit the weights.", printable(name));
    }
  }
  write(0, snapshot.substr(0, sizeof(uint64_t) + number_at<uint64_t>(snapshot, 0)));
  Tensor tensor;
  for (const auto& [name, before] : stored) {
    std::string_view after = before.bytes;
    for (const DecodedUpdate& update : decoded_updates) {
      if (!update.layout.contains(name)) continue;
      if (after.data() == before.bytes.data()) {
        tensor.shape = before.shape;
        tensor.values.resize(after.size() / sizeof(float));
        std::memcpy(tensor.values.data(), after.data(), after.size());
        after = bytes_of(tensor);
      }
      update.apply(name, tensor);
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
