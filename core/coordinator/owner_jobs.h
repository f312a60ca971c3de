// Runs the method's own jobs, such as folding and evaluating, on the owner's trainer.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// Until the stop. It throws when a job has failed five times in a row; the job stays queued for the next start.
// The trainer starts with the first job, and ends after `idle_seconds` without one.
void run_owner_jobs(SharedCoordinator& shared, const BlobFolder& blobs, const TrainerOptions& options,
                    double idle_seconds, const Log& log, const std::stop_token& stop);

}  // namespace lullwork
