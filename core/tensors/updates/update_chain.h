// Turns a round's mean delta into an update, and applies updates to a snapshot to reach the next one.
#pragma once

#include <functional>

#include "core/tensors/tensor_set.h"

namespace lullwork {

// The owner keeps this state of the outer optimiser from round to round.
struct OuterState {
  TensorSet momentum;
  // The residual is the quantisation error of earlier updates. It is added to the next update (error feedback), so
  // that the error does not build up.
  TensorSet residual;
};

// Takes one Nesterov step, and returns the coded update to add to the weights.
std::string take_outer_step(OuterState& state, const TensorSet& mean_delta, float rate, float momentum);

// Returns the next snapshot, whose bytes are the same on every machine. Move the snapshot in, as it is changed in
// place.
std::string apply_update(std::string snapshot, std::string_view update);
// Applies several updates in order, and passes the resulting snapshot to `write` one tensor at a time.
void write_updated(std::string_view snapshot, const std::vector<std::string_view>& updates,
                   const std::function<void(int64_t offset, std::string_view bytes)>& write);

}  // namespace lullwork
