#include "core/coordinator/owner_jobs.h"

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;

OwnerJobDone run_one(const OwnerJob& work, std::optional<Trainer>& trainer, const TrainerOptions& options,
                     const BlobFolder& blobs, const Log& log, const std::stop_token& stop) {
  Trainer& running = trainer ? *trainer : trainer.emplace(options, stop);
  const Stopwatch watch;
  try {
    const StoredOutput output = run_on_blobs(running, work.job, blobs, stop);
    OwnerJobDone done{.tag = work.tag, .scores = output.scores, .ids = output.ids, .seconds = watch.seconds()};
    for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
    return done;
  } catch (const Error& error) {
    if (!work.may_fail) throw;
    trainer.reset();
    log(formatted("The job \"{}\" failed, and the project goes on without it. {}", work.tag, error.what()));
    return {.tag = work.tag};
  }
}

// So that it is known again if a volunteer sends it back.
std::optional<Fingerprint> update_in(const OwnerJobDone& done, const BlobFolder& blobs, uint64_t secret) {
  if (!done.blobs.contains("update")) return std::nullopt;
  const std::string update = read_file(blobs.path_of(done.blobs.at("update")));
  return fingerprint_of(CodedDelta(update), secret);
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
        const OwnerJobDone done = run_one(queued->work, trainer, options, blobs, log, stop);
        const std::optional<Fingerprint> update = update_in(done, blobs, shared.secret());
        shared.with(
            [&](Coordinator& coordinator, double uptime) { coordinator.finish_job(queued->id, done, uptime, update); });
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
