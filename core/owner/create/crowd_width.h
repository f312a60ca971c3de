// Chooses how many devices train at once. More devices compute a round sooner, but each adds transfers on the owner's
// connection, and a wider crowd learns less from each token.
#pragma once

#include <functional>

#include "core/owner/create/duration.h"

namespace lullwork {

struct CrowdWidth {
  // The rounds are sized for this many devices.
  int64_t devices = 0;
  // This is above zero if fewer than those should train, as long as they are as fast as the plan's cards.
  double min_unit_seconds = 0;
};

// Returns the width with the shortest time to the same quality, among those that leave the model its `needed_steps`.
// `sized_for` returns the settings for a number of devices, and throws an Error if there are none.
CrowdWidth choose_width(int64_t volunteers, int64_t needed_steps, const PlanFacts& facts,
                        const std::function<ProjectSettings(int64_t devices)>& sized_for);

// Returns true if a few more devices would reach the same quality sooner with this recipe.
bool would_gain_from_more_devices(const ProjectSettings& settings, const PlanFacts& facts);

}  // namespace lullwork
