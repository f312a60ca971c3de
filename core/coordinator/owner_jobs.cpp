#include "core/coordinator/owner_jobs.h"

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;

StoredOutput run_one(const OwnerJob& work, std::optional<Trainer>& trainer, const TrainerOptions& options,
                     const BlobFolder& blobs, const Log& log, const std::stop_token& stop) {
  Trainer& running = trainer ? *trainer : trainer.emplace(options, stop);
  try {
    return run_on_blobs(running, work.job, blobs, stop);
  } catch (const Error& error) {
    if (!work.may_fail) throw;
    trainer.reset();
    log(formatted("The job \"{}\" failed, and the project goes on without it. {}", work.tag, error.what()));
    return {};
  }
}

}  // namespace

void run_owner_jobs(SharedCoordinator& shared, const BlobFolder& blobs, const TrainerOptions& options,
                    double idle_seconds, const Log& log, const std::stop_token& stop) {
  std::optional<Trainer> trainer;
  Stopwatch idle;
  int failures = 0;
  for (int64_t seen = -1; !stop.stop_requested(); seen = shared.wait_for_change(seen, 1, stop)) {
    try {
      while (const auto queued = shared.with([](Coordinator& coordinator, double) { return coordinator.next_job(); })) {
        const StoredOutput output = run_one(queued->work, trainer, options, blobs, log, stop);
        OwnerJobDone done{.tag = queued->work.tag, .scores = output.scores, .ids = output.ids};
        for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
        shared.with([&](Coordinator& coordinator, double uptime) { coordinator.finish_job(queued->id, done, uptime); });
        failures = 0;
        idle = {};
      }
      if (idle.seconds() > idle_seconds) trainer.reset();
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      trainer.reset();
      if (++failures == max_failures)
        fail("The server's own trainer failed {} times in a row. {}", failures, error.what());
      log(formatted("The server's own trainer failed, and will try again. {}", error.what()));
      sleep_for(failures, stop);
    }
  }
}

}  // namespace lullwork
