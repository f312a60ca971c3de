#include "core/volunteer/work/session/group_runner.h"

#include <utility>

#include "core/base/text/translation.h"
#include "core/jobs/split_job.h"

namespace lullwork {
namespace {

// A follower checks this often who leads, and the leader checks this often how far the followers are.
constexpr double follower_wait_seconds = 1;
constexpr double leader_wait_seconds = 0.25;

int64_t tokens_of(const TrainJob& job) { return row_count(job.rows) * job.model.shape.context; }

}  // namespace

bool GroupRunner::must_follow(const Permit& permit, bool has_other_projects) {
  if (session_.manifest.splits_units && session_.device.info.gpu && !has_other_projects)
    return !group_.leads(session_.device_alias, speed_.at_pace(permit.decision.pace));
  group_.leave(session_.device_alias);
  return false;
}

bool GroupRunner::follow(const Permit& permit) {
  DeviceContext& device = session_.device;
  const std::optional<GpuGroup::Claim> claim =
      group_.claim(session_.device_alias, follower_wait_seconds, session_.stop);
  if (!claim) {
    status_.show(Activity::waiting, translate("work", "Waiting to share the next work of {} with this PC's other GPU.")
                                        .with(session_.project_name()));
    return false;
  }
  // The device still holds inputs of its own if it was the leader before.
  fetcher_.free_memory();
  const Stopwatch busy;
  UnitProgress part{claim->unit->id, claim->unit->round, tokens_of(claim->unit->parts[claim->part])};
  WorkStatus status = status_.describe(
      Activity::training,
      translate("work", "Training a part of round {} of {}.").with(claim->unit->round, session_.project_name()));
  status.unit = part;
  status.tokens_per_second = speed_.at_pace(permit.decision.pace);
  device.show(status);
  train_part(*claim, permit, [&](double done) {
    part.done = done;
    status.unit = part;
    if (done > 0) status.tokens_per_second = done * static_cast<double>(part.tokens) / busy.seconds();
    device.show(status);
  });
  device.trainer.record_work(busy.seconds());
  return true;
}

void GroupRunner::train_part(const GpuGroup::Claim& claim, const Permit& permit, const ProgressCallback& on_progress) {
  DeviceContext& device = session_.device;
  try {
    const TrainJob& job = claim.unit->parts[claim.part];
    const CombinedStop stop(session_.stop, claim.unit->cancellation.get_token());
    Trainer& trainer = device.trainer.get(device.current_pace(), permit.decision.memory_budget, permit.training);
    const Stopwatch watch;
    JobOutput output = run_in_memory(trainer, {.job = job, .files = claim.unit->inputs->files},
                                     session_.project->cache().results(), stop.token(), [&](double done) {
                                       trainer.set_pace(device.current_pace());
                                       group_.record_progress(claim, done);
                                       on_progress(done);
                                     });
    device.trainer.mark_used();
    speed_.add_sample(static_cast<double>(tokens_of(job)) / watch.seconds() / device.current_pace());
    group_.end(claim, std::move(output));
  } catch (...) {
    group_.end(claim, std::nullopt);
    throw;
  }
}

std::optional<StoredOutput> GroupRunner::lead(const Unit& unit, const Permit& permit,
                                              const ProgressCallback& on_progress) {
  const auto* const job = std::get_if<TrainJob>(&unit.job);
  if (job == nullptr || job->split.empty() || unit.other_precision || !session_.device.info.gpu) return std::nullopt;
  const auto posted =
      group_.post(session_.device_alias, {unit.id, unit.round, split_into_parts(*job), fetcher_.inputs()});
  if (!posted) return std::nullopt;
  const std::shared_ptr<void> cancel_on_exit(nullptr, [&](void*) { group_.cancel(posted); });
  // Progress is reported only when it has changed, since a report renews the lease.
  const ProgressCallback report = [&, last = -1.0](double /*own*/) mutable {
    if (const double done = group_.fraction_done(); done != std::exchange(last, done)) on_progress(done);
  };
  while (!session_.stop.stop_requested()) {
    if (const std::optional<std::vector<JobOutput>> parts = group_.outputs_of(posted)) {
      const JobOutput joined = join_part_outputs(*job, *parts);
      return StoredOutput{{{"delta", session_.project->cache().results().add(joined.blobs.at("delta"))}},
                          joined.scores};
    }
    // The leader trains its own part, and then any part that another device has left.
    if (const auto claim = group_.claim(session_.device_alias, leader_wait_seconds, session_.stop))
      train_part(*claim, permit, report);
    report(0);
  }
  throw Stopped();
}

}  // namespace lullwork
