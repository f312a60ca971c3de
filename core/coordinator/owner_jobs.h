// Runs the method's own jobs, such as folding and evaluating, on the owner's trainer.
#pragma once

#include "core/coordinator/health/blob_repair.h"
#include "core/runner/trainer.h"

namespace lullwork {

// For one thread. The trainer starts with the first job, and ends after `idle_seconds` without one.
class OwnerJobs {
 public:
  OwnerJobs(SharedCoordinator& shared, const ProjectSetup& setup, TrainerOptions options, double idle_seconds)
      : shared_(shared),
        blobs_(setup.blobs),
        repair_(shared, setup.blobs),
        log_(setup.log),
        options_(std::move(options)),
        idle_seconds_(idle_seconds) {}

  // Mends damaged blobs, and then runs jobs until none is left or one has failed. It throws when a job has failed five
  // times in a row, and the job then stays queued for the next start.
  void run_queued(const std::stop_token& stop);

 private:
  OwnerJobDone run(const OwnerJob& work, const std::stop_token& stop);
  void run_and_finish(const QueuedJob& queued, const std::stop_token& stop);
  bool disk_is_full();

  SharedCoordinator& shared_;
  BlobFolder blobs_;
  BlobRepair repair_;
  Log log_;
  TrainerOptions options_;
  double idle_seconds_;
  std::optional<Trainer> trainer_;
  Stopwatch idle_;
  int failures_ = 0;
};

}  // namespace lullwork
