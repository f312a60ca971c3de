// Runs the method's own jobs, such as folding and evaluating, on the owner's trainer.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// For one thread. The trainer starts with the first job, and ends after `idle_seconds` without one.
class OwnerJobs {
 public:
  OwnerJobs(SharedCoordinator& shared, const ProjectSetup& setup, TrainerOptions options, double idle_seconds)
      : shared_(shared),
        blobs_(setup.blobs),
        log_(setup.log),
        options_(std::move(options)),
        idle_seconds_(idle_seconds) {}

  // Until none is left, or one has failed. It throws when a job has failed five times in a row; the job stays queued
  // for the next start.
  void run_queued(const std::stop_token& stop);

 private:
  OwnerJobDone run(const OwnerJob& work, const std::stop_token& stop);
  bool disk_is_full();

  SharedCoordinator& shared_;
  BlobFolder blobs_;
  Log log_;
  TrainerOptions options_;
  double idle_seconds_;
  std::optional<Trainer> trainer_;
  Stopwatch idle_;
  int failures_ = 0;
};

}  // namespace lullwork
