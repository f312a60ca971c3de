// OwnerJobs runs the method's own jobs, such as aggregation and evaluation, on the owner's trainer.
#pragma once

#include "core/coordinator/health/blob_repair.h"
#include "core/runner/lazy_trainer.h"

namespace lullwork {

// Only one thread may use it. The trainer starts with the first job, and ends after `idle_seconds` without one.
class OwnerJobs {
 public:
  OwnerJobs(SharedCoordinator& shared, const ProjectSetup& setup, TrainerOptions options, double idle_seconds)
      : shared_(shared),
        blobs_(setup.blobs),
        repair_(shared, setup.blobs),
        log_(setup.log),
        run_in_server_(setup.run_in_server),
        trainer_(std::move(options)),
        idle_seconds_(idle_seconds) {}

  // Repairs damaged blobs, and then runs jobs until none is left or one has failed. Throws when a job has failed five
  // times in a row, and the job then stays queued for the next start.
  void run_queued(const std::stop_token& stop);

 private:
  OwnerJobDone run(const OwnerJob& work, const std::stop_token& stop);
  OwnerJobDone run_without_trainer(const OwnerJob& work, const std::stop_token& stop) const;
  void run_and_finish(const QueuedJob& queued, const std::stop_token& stop);
  bool disk_is_full();

  SharedCoordinator& shared_;
  BlobFolder blobs_;
  BlobRepair repair_;
  Log log_;
  decltype(ProjectSetup::run_in_server) run_in_server_;
  LazyTrainer trainer_;
  double idle_seconds_;
  int failures_ = 0;
};

}  // namespace lullwork
