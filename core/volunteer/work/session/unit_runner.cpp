#include "core/volunteer/work/session/unit_runner.h"

#include <algorithm>
#include <utility>

#include "core/base/text/translation.h"
#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

// A ProgressMeter times only the current attempt, since a resumed unit starts part of the way in.
class ProgressMeter {
 public:
  // Returns the seconds since the last call.
  double record(double done, double pace) {
    const double seconds = std::exchange(lap_, {}).seconds();
    if (!first_done_) {
      first_done_ = done;
      since_first_ = {};
    }
    done_ = done;
    full_pace_seconds_ += seconds * pace;
    return seconds;
  }

  std::optional<double> fraction_per_second() const {
    if (!first_done_ || done_ <= *first_done_) return std::nullopt;
    return (done_ - *first_done_) / since_first_.seconds();
  }
  double full_pace_seconds() const { return full_pace_seconds_; }

 private:
  Stopwatch lap_;
  Stopwatch since_first_;
  std::optional<double> first_done_;
  double done_ = 0;
  double full_pace_seconds_ = 0;
};

// Refuses an output that the server would reject. A trainer leaves out a score that is not finite, and encodes a delta
// of any size.
void require_acceptable(const Job& job, const StoredOutput& stored, const BlobFolder& results) {
  JobOutput output{.scores = stored.scores};
  for (const auto& [name, blob] : stored.blobs) output.blobs[name] = read_file(results.path_of(blob.hash));
  try {
    check_output(job, output);
  } catch (const Error& error) {
    fail<NotFinite>("Training has diverged. {}", error.what());
  }
}

Phrase phrase_for(UnitPurpose purpose) {
  switch (purpose) {
    case UnitPurpose::scoring:
      return translate("work", "Scoring a candidate in round {} of {}.");
    case UnitPurpose::generating:
      return translate("work", "Writing answers in round {} of {}.");
    case UnitPurpose::verifying:
      return translate("work", "Checking answers in round {} of {}.");
    case UnitPurpose::training:
      break;
  }
  return translate("work", "Training round {} of {}.");
}

}  // namespace

void UnitRunner::run(LeasedUnit& leased, const Permit& permit) {
  const Unit& unit = leased.unit();
  Heartbeat heartbeat(*session_.project, session_.volunteer.transports, session_.volunteer.identity, unit,
                      leased.first_progress_count());
  fetcher_.fetch(leased, heartbeat);
  // The unit's checkpoint may have been computed from the damaged file.
  if (fetcher_.inputs()->met_damage) leased.start_over();
  const BlobFolder& results = session_.project->cache().results();
  // The trainer reads the files some time after their check, and a wrong result would be held against this volunteer.
  const auto require_intact_inputs = [&] {
    if (fetcher_.inputs()->are_still_intact()) return;
    leased.start_over();
    throw DamagedInput(translate("work", "A downloaded file was damaged on this PC's disk.").text());
  };
  StoredOutput output;
  try {
    output = compute(leased, permit, heartbeat);
    require_acceptable(unit.job, output, results);
    require_intact_inputs();
  } catch (const Error&) {
    for (const auto& [name, blob] : output.blobs) results.remove(blob.hash);
    require_intact_inputs();
    throw;
  }
  leased.keep_result({unit.id, std::move(output.blobs), std::move(output.scores)});
}

StoredOutput UnitRunner::compute(LeasedUnit& leased, const Permit& permit, Heartbeat& heartbeat) {
  DeviceContext& device = session_.device;
  const Unit& unit = leased.unit();
  const bool from_the_start = !std::filesystem::exists(leased.checkpoint());
  Trainer* trainer = &device.trainer.get(device.current_pace(), permit.decision.memory_budget, permit.training);
  if (unit.other_precision) trainer = &device.trainer.restart_in_other_precision();
  session_.volunteer.log(
      formatted("Training unit {} of round {}: {} tokens.", unit.id, unit.round, with_commas(unit.tokens)));
  const std::string sentence = phrase_for(profile_of(unit.job).purpose).with(unit.round, session_.project_name());
  status_.show(Activity::training, sentence);

  ProgressMeter meter;
  std::optional<std::jthread> prefetching;
  const auto tokens = static_cast<double>(std::max<int64_t>(1, unit.tokens));
  const auto on_progress = [&](double done) {
    const double pace = device.current_pace();
    device.trainer.set_pace(pace);
    heartbeat.record_progress();
    leased.record_training(done, meter.record(done, pace));
    // Halfway through, the connection is idle and the unit is likely to be finished.
    if (done >= 0.5 && !prefetching) prefetching = fetcher_.prefetch(unit, permit);
    WorkStatus status = status_.describe(Activity::training, sentence);
    const double rate = meter.fraction_per_second().value_or(speed_.at_pace(pace) / tokens);
    if (status.unit && rate > 0) {
      status.tokens_per_second = rate * tokens;
      status.unit->seconds_left = (1 - done) / rate;
    }
    device.show(status);
  };
  make_folder(leased.checkpoint().parent_path());
  const CheckpointConfig checkpoint{leased.checkpoint(),
                                    session_.volunteer.settings.current().checkpoint_gb_per_hour * 1e9 / 3600};
  const std::optional<StoredOutput> shared = group_.lead(unit, permit, on_progress);
  StoredOutput output =
      shared ? *shared
             : run_into(*trainer, {.job = unit.job, .files = fetcher_.inputs()->files, .checkpoint = checkpoint},
                        session_.project->cache().results(), session_.stop, on_progress);
  leased.record_training(1, meter.record(1, device.current_pace()));
  device.trainer.mark_used();
  // A project that generates sizes all its units by that speed, and its other units are far faster.
  const bool is_typical = !session_.manifest.generates || profile_of(unit.job).purpose == UnitPurpose::generating;
  if (is_typical && from_the_start && !shared && !unit.other_precision)
    speed_.add_sample(tokens / meter.full_pace_seconds());
  return output;
}

}  // namespace lullwork
