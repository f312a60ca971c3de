// The update chain: how a round's mean delta becomes an update, and an update the next snapshot.
#pragma once

#include <functional>

#include "core/tensors/tensor_set.h"

namespace lullwork {

// What the owner keeps from round to round.
struct OuterState {
  TensorSet momentum;
  // What coding dropped from earlier updates. It joins the next one, so that no error builds up.
  TensorSet residual;
};

// Takes one Nesterov step, and returns the coded update to add to the weights.
std::string take_outer_step(OuterState& state, const TensorSet& mean_delta, float rate, float momentum);

// Snapshot and update in, snapshot out. Every machine reaches the same bytes. It works in place, so move it in.
std::string apply_update(std::string snapshot, std::string_view update);
// The same for several updates, one tensor at a time.
void write_updated(std::string_view snapshot, const std::vector<std::string_view>& updates,
                   const std::function<void(int64_t offset, std::string_view bytes)>& write);

}  // namespace lullwork
