// Runs the method's own jobs, such as folding and evaluating, on the owner's trainer.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// Until the stop. It throws when a job has failed five times in a row; the job stays queued for the next start.
void run_owner_jobs(SharedCoordinator& shared, const BlobFolder& blobs, const TrainerOptions& options, const Log& log,
                    const std::stop_token& stop);

}  // namespace lullwork
