#include "core/coordinator/owner_jobs.h"

#include <algorithm>

#include "core/storage/stored_job.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;
constexpr double retry_when_full_seconds = 60;

// The fingerprint lets screening recognise the update if a volunteer sends it back as a delta.
std::optional<Fingerprint> fingerprint_of_update(const OwnerJobDone& done, const BlobFolder& blobs, uint64_t secret) {
  if (!done.blobs.contains("update")) return std::nullopt;
  const std::string update = blobs.read_verified(done.blobs.at("update"));
  if (is_es_update(update)) return std::nullopt;
  return fingerprint_of(CodedDelta(update), secret);
}

}  // namespace

OwnerJobDone OwnerJobs::run_without_trainer(const OwnerJob& work, const std::stop_token& stop) const {
  const JobOutput output = run_in_server_(work.job, stop);
  OwnerJobDone done{.tag = work.tag, .scores = output.scores, .text = output.text};
  for (const auto& [name, bytes] : output.blobs) done.blobs[name] = blobs_.add(bytes).hash;
  return done;
}

OwnerJobDone OwnerJobs::run(const OwnerJob& work, const std::stop_token& stop) {
  if (runner_of(work.job) == RunBy::server) return run_without_trainer(work, stop);
  blobs_.require_intact(input_blobs(work.job));
  Trainer& running = trainer_.get(stop);
  const Stopwatch watch;
  try {
    const StoredOutput output = run_on_blobs(running, work.job, blobs_, stop);
    OwnerJobDone done{.tag = work.tag, .scores = output.scores, .ids = output.ids, .seconds = watch.seconds()};
    for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
    return done;
  } catch (const NotFinite&) {
    // Another try would fail in the same way. The method reads the empty output as divergence.
    trainer_.end();
    return {.tag = work.tag};
  } catch (const Error& error) {
    if (!work.may_fail) throw;
    trainer_.end();
    log_(formatted("The job \"{}\" failed, and the project goes on without it. {}", work.tag, error.what()));
    return {.tag = work.tag};
  }
}

bool OwnerJobs::disk_is_full() {
  return shared_.with([](Coordinator& coordinator, double) { return coordinator.disk().is_full(); });
}

void OwnerJobs::run_and_finish(const QueuedJob& queued, const std::stop_token& stop) {
  try {
    const OwnerJobDone done = run(queued.work, stop);
    const std::optional<Fingerprint> update = fingerprint_of_update(done, blobs_, shared_.secret());
    shared_.with(
        [&](Coordinator& coordinator, double uptime) { coordinator.finish_job(queued.id, done, uptime, update); });
  } catch (const DamagedBlob& damage) {
    shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.damage().report(damage.hash(), uptime); });
    // A damaged output counts as a failure, so that the job is not run again without end.
    if (std::ranges::count(input_blobs(queued.work.job), damage.hash()) == 0) throw;
  }
}

void OwnerJobs::run_queued(const std::stop_token& stop) {
  const char* worker = "The server's own trainer";
  try {
    while (repair_.repair_all()) {
      const auto queued = shared_.with([](Coordinator& coordinator, double) { return coordinator.next_job(); });
      if (!queued) break;
      worker = runner_of(queued->work.job) == RunBy::server ? "Scoring or storing answers" : "The server's own trainer";
      run_and_finish(*queued, stop);
      failures_ = 0;
      trainer_.mark_used();
    }
    trainer_.end_if_idle_for(idle_seconds_);
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    trainer_.end();
    if (disk_is_full()) {
      // The job may need less space than an aggregation, and finishing it may free some, so it is retried now and then.
      const Stopwatch waited;
      while (sleep_for(0.25, stop) && waited.seconds() < retry_when_full_seconds && disk_is_full()) continue;
      return;
    }
    if (++failures_ == max_failures) fail("{} failed {} times in a row. {}", worker, failures_, error.what());
    log_(formatted("{} failed, and will try again. {}", worker, error.what()));
    sleep_for(failures_, stop);
  }
}

}  // namespace lullwork
