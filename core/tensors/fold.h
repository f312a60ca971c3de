// Folds a round's deltas into an update and the next snapshots, holding one tensor at a time on each thread.
#pragma once

#include <functional>

#include "core/tensors/delta_codec.h"

namespace lullwork {

struct FoldInputs {
  // Snapshots. The last two are zeros when empty.
  std::string_view weights;
  std::string_view momentum;
  std::string_view residual;
  // Each with its share of the mean.
  std::vector<std::pair<CodedDelta, float>> deltas;
  float rate = 0;
  float momentum_share = 0;
};

// Takes the bytes from `offset` on of the named blob. Several threads may call it at once, in no order.
using PartWriter = std::function<void(const std::string& blob, int64_t offset, std::string_view bytes)>;

// Writes the snapshots "weights", "momentum" and "residual", and returns the update. The number of threads changes no
// byte. `on_tensor_done` is called from any of them.
std::string fold(const FoldInputs& inputs, int threads, const PartWriter& write,
                 const std::function<void(int64_t of_tensors)>& on_tensor_done);

}  // namespace lullwork
