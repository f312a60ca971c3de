// Aggregates a round's deltas into an update and the next snapshots. Each thread holds one tensor at a time.
#pragma once

#include <functional>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/streamed_snapshot.h"

namespace lullwork {

struct AggregateTerm {
  CodedDelta delta;
  // The delta's weight in the mean is usually the number of tokens that it was trained on.
  double weight = 0;
  // The delta is multiplied by this, which does not change its weight.
  double scale = 1;
};

// Averages one tensor over the deltas that contain it. The result is empty if none does.
TensorSet weighted_mean(const std::vector<AggregateTerm>& deltas, const std::string& name, const Shape& shape);

struct AggregateInputs {
  // These three are the bytes of snapshots. An empty momentum or residual stands for zeros.
  std::string_view weights;
  std::string_view momentum;
  std::string_view residual;
  std::vector<AggregateTerm> deltas;
  // These two configure the outer optimiser.
  float rate = 0;
  float momentum_coefficient = 0;
};

// Writes the snapshots "weights", "momentum" and "residual", and returns the update. The output does not depend on the
// number of threads. Any of the threads may call `on_tensor_done`.
std::string aggregate(const AggregateInputs& inputs, int threads, const PartWriter& writer,
                      const std::function<void(int64_t tensor_count)>& on_tensor_done);

}  // namespace lullwork
