// Decides from the held-out loss whether training has diverged.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// A moderate rise counts as divergence once it has lasted for this many measurements.
constexpr int64_t lasting_measurements = 3;

// Returns the reason, or nothing if training has not diverged. `latest` has the newest measurement first, and `best` is
// the one with the lowest loss.
std::optional<std::string> divergence_in(const std::vector<LossPoint>& latest, const LossPoint& best);

}  // namespace lullwork
