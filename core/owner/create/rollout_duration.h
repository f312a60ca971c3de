// Estimates how long a project takes whose crowd generates text. Its devices never wait for each other, so it takes as
// long as the slowest of the cards, the owner's uplink and the owner's downlink.
#pragma once

#include "core/owner/create/duration.h"

namespace lullwork {

// `first_bytes` is what each device downloads from the owner at the start. Both bandwidths are in bytes a second.
Duration estimate_rollout_duration(const ProjectSettings& settings, const PlanFacts& facts, double first_bytes,
                                   double uplink, double downlink);

}  // namespace lullwork
