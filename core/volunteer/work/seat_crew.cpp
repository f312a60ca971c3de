// How a seat shares a unit with the other GPUs of its PC.
#include <utility>

#include "core/base/text/translation.h"
#include "core/jobs/split_job.h"
#include "core/volunteer/work/project_session.h"

namespace lullwork {
namespace {

// Between two looks at who leads, and at how far the others are.
constexpr double follower_wait_seconds = 1;
constexpr double leader_wait_seconds = 0.25;

int64_t tokens_of(const TrainJob& job) { return row_count(job.rows) * job.model.shape.context; }

}  // namespace

// With other projects to work for, a device that waited for its leader would be wasted.
bool ProjectSession::must_follow(const Permit& permit, bool has_rivals) {
  GpuGroup& crew = project_->crew();
  if (manifest_.splits_units && bench_.device.gpu && !has_rivals)
    return !crew.leads(device_name_, speed_ * permit.verdict.pace);
  crew.leave(device_name_);
  return false;
}

void ProjectSession::help(const Permit& permit) {
  const std::optional<GpuGroup::Claim> claim = project_->crew().claim(device_name_, follower_wait_seconds, stop_);
  if (!claim)
    return show(Activity::waiting,
                translate("work", "Waiting to share the next unit of {} with this PC's other GPU.").with(name()));
  // It may have led before.
  free_memory();
  const Stopwatch busy;
  UnitProgress part{claim->unit->id, claim->unit->round, tokens_of(claim->unit->parts[claim->part])};
  WorkStatus now = status(Activity::training,
                          translate("work", "Training a part of round {} of {}.").with(claim->unit->round, name()));
  now.unit = part;
  now.tokens_per_second = speed_ * permit.verdict.pace;
  bench_.show(now);
  train_part(*claim, permit, [&](double done) {
    part.done = done;
    now.unit = part;
    if (done > 0) now.tokens_per_second = done * static_cast<double>(part.tokens) / busy.seconds();
    bench_.show(now);
  });
  bench_.trainer.note_work(busy.seconds());
  note_finished_work();
}

void ProjectSession::train_part(const GpuGroup::Claim& claim, const Permit& permit, const ProgressCallback& on_progress) {
  GpuGroup& crew = project_->crew();
  try {
    const TrainJob& job = claim.unit->parts[claim.part];
    const EitherStop stop(stop_, claim.unit->called_off.get_token());
    Trainer& trainer = bench_.trainer.get(bench_.current_pace(), permit.verdict.memory_budget, permit.training);
    const Stopwatch watch;
    JobOutput output = run_in_memory(trainer, {.job = job, .files = claim.unit->inputs->files},
                                     project_->cache().results(), stop.token(), [&](double done) {
                                       trainer.set_pace(bench_.current_pace());
                                       crew.note_progress(claim, done);
                                       on_progress(done);
                                     });
    bench_.trainer.mark_used();
    if (speed_ > 0)
      speed_ = (speed_ + (static_cast<double>(tokens_of(job)) / watch.seconds() / bench_.current_pace())) / 2;
    crew.end(claim, std::move(output));
  } catch (...) {
    crew.end(claim, std::nullopt);
    throw;
  }
}

std::optional<StoredOutput> ProjectSession::train_with_crew(const Unit& unit, const Permit& permit,
                                                  const ProgressCallback& on_progress) {
  GpuGroup& crew = project_->crew();
  const auto* const job = std::get_if<TrainJob>(&unit.job);
  if (job == nullptr || job->split.empty() || unit.other_precision || !bench_.device.gpu) return std::nullopt;
  const auto posted = crew.post(device_name_, {unit.id, unit.round, parts_of(*job), inputs_});
  if (!posted) return std::nullopt;
  const std::shared_ptr<void> calling_off(nullptr, [&](void*) { crew.call_off(posted); });
  // Only work that moves may renew the lease.
  const ProgressCallback report = [&, last = -1.0](double /*own*/) mutable {
    if (const double done = crew.share_done(); done != std::exchange(last, done)) on_progress(done);
  };
  while (!stop_.stop_requested()) {
    if (const std::optional<std::vector<JobOutput>> parts = crew.outputs_of(posted)) {
      const JobOutput joined = joined_output(*job, *parts);
      return StoredOutput{{{"delta", project_->cache().results().add(joined.blobs.at("delta"))}}, joined.scores};
    }
    // Its own part, and then any that another device has left.
    if (const std::optional<GpuGroup::Claim> claim = crew.claim(device_name_, leader_wait_seconds, stop_))
      train_part(*claim, permit, report);
    report(0);
  }
  throw Stopped();
}

}  // namespace lullwork
