#include "core/coordinator/owner_jobs.h"

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;

void run_one(const QueuedJob& queued, Trainer& trainer, SharedCoordinator& shared, const BlobFolder& blobs,
             const std::stop_token& stop) {
  const StoredOutput output = run_on_blobs(trainer, queued.work.job, blobs, stop);
  NamedBlobs hashes;
  for (const auto& [name, blob] : output.blobs) hashes[name] = blob.hash;
  shared.with(
      [&](Coordinator& coordinator, double uptime) { coordinator.finish_job(queued, hashes, output.scores, uptime); });
}

}  // namespace

void run_owner_jobs(SharedCoordinator& shared, const BlobFolder& blobs, const TrainerOptions& options, const Log& log,
                    const std::stop_token& stop) {
  std::optional<Trainer> trainer;
  int failures = 0;
  for (int64_t seen = -1; !stop.stop_requested(); seen = shared.wait_for_change(seen, 1, stop)) {
    try {
      while (const auto queued = shared.with([](Coordinator& coordinator, double) { return coordinator.next_job(); })) {
        if (!trainer) trainer.emplace(options, stop);
        run_one(*queued, *trainer, shared, blobs, stop);
        failures = 0;
      }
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
