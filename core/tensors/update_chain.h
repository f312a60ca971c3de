// The update chain: how a round's mean delta becomes an update, and an update the next snapshot.
#pragma once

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

}  // namespace lullwork
