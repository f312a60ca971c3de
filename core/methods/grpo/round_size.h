// Decides how many rollouts a round of `grpo` has, from the crowd that is online.
#pragma once

#include "core/methods/method_spec.h"

namespace lullwork {

struct Crowd {
  int64_t devices = 1;
  // A device generates this many tokens a second on average, and one rollout takes this many.
  double speed = 1;
  double rollout_tokens = 1;
  // The smallest unit has this many rollouts.
  int64_t unit_rollouts = 32;
};

// A round has the recipe's rollouts, unless the crowd needs more to stay busy: each device must get a unit, and the
// owner's uplink must carry the update to every device in half of the round's time.
int64_t rollouts_in_round(const Recipe& recipe, const ModelShape& model, double uplink_mbit, const Crowd& crowd);

}  // namespace lullwork
