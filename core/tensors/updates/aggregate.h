// Folds a round's deltas into an update and the next snapshots, holding one tensor at a time on each thread.
#pragma once

#include <functional>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/streamed_snapshot.h"

namespace lullwork {

struct CountedDelta {
  CodedDelta delta;
  // What it counts in the mean.
  double tokens = 0;
  double scale = 1;
};

// Over the deltas that have the tensor. Empty if none has.
TensorSet mean_of(const std::vector<CountedDelta>& deltas, const std::string& name, const Shape& shape);

struct AggregateInputs {
  // Snapshots. The last two are zeros when empty.
  std::string_view weights;
  std::string_view momentum;
  std::string_view residual;
  std::vector<CountedDelta> deltas;
  float rate = 0;
  float momentum_share = 0;
};

// Writes the snapshots "weights", "momentum" and "residual", and returns the update. The number of threads changes no
// byte. `on_tensor_done` is called from any of them.
std::string fold(const AggregateInputs& inputs, int threads, const PartWriter& write,
                 const std::function<void(int64_t of_tensors)>& on_tensor_done);

}  // namespace lullwork
