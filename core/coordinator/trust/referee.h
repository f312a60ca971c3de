// Replays audited units on a trainer of the server's own, beside the one that folds, so that no round waits for it.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// Until the stop. A replay that fails or would take too long is declined.
void run_replays(SharedCoordinator& shared, const ProjectSetup& setup, TrainerOptions options, double idle_seconds,
                 const std::stop_token& stop);

}  // namespace lullwork
