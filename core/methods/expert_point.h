// An ExpertPoint describes one expert at some moment of its training.
#pragma once

#include "core/base/hex_id.h"
#include "core/methods/common/state_json.h"

namespace lullwork {

struct ExpertPoint {
  Hash weights;
  int64_t steps_done = 0;
  // Both losses are on the check rows of the expert's cluster, and are negative until they are known. An update's harm
  // is measured from the reference loss, which is the lowest since a harmful update was last let through.
  double loss = -1;
  double reference_loss = -1;

  bool operator==(const ExpertPoint&) const = default;
  static auto stored_keys() {
    using Self = ExpertPoint;
    return std::tuple(stored_as("weights", &Self::weights), stored_as("steps_done", &Self::steps_done),
                      stored_as("loss", &Self::loss), stored_as("least_loss", &Self::reference_loss));
  }
};

}  // namespace lullwork
