// The actions of a seat, each tried once. What happens when one fails is in seat.cpp.
#include <numeric>
#include <utility>

#include "core/base/text/translation.h"
#include "core/base/version.h"
#include "core/net/retry.h"
#include "core/protocol/refusal.h"
#include "core/storage/stored_job.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/volunteer/work/project_session.h"

namespace lullwork {
namespace {

constexpr double long_wait_seconds = 20;
constexpr double too_slow_rest_seconds = 600;

// Estimates from this sitting alone, since a resumed unit starts part of the way in.
class Pacer {
 public:
  // Returns the seconds since the last call.
  double note(double done, double pace) {
    const double seconds = std::exchange(lap_, {}).seconds();
    if (!first_done_) {
      first_done_ = done;
      since_first_ = {};
    }
    done_ = done;
    full_pace_seconds_ += seconds * pace;
    return seconds;
  }

  std::optional<double> share_per_second() const {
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

// The server would reject it. A trainer leaves out a score that is not finite, and codes a delta of any size.
void require_acceptable(const Job& job, const StoredOutput& stored, const BlobFolder& results) {
  JobOutput output{.scores = stored.scores};
  for (const auto& [name, blob] : stored.blobs) output.blobs[name] = read_file(results.path_of(blob.hash));
  try {
    check_output(job, output);
  } catch (const Error& error) {
    fail<NotFinite>("Training has diverged. {}", error.what());
  }
}

}  // namespace

void ProjectSession::connect() {
  show(Activity::connecting, translate("work", "Connecting to {}.").with(name()));
  // The signed status comes first, so that the invite's secret goes only to the project.
  const ProjectStatus status = client_.status();
  // An invite-only project shows its manifest only to members.
  if (status.invite_only && !project_->redeem_invite(client_, workshop_.identity)) return;
  note_manifest(client_.manifest());
  project_->note_status(status.withheld ? client_.status() : status);
  workshop_.log(formatted("Joined \"{}\" with {}.", manifest_.name, bench_.device.name));
}

void ProjectSession::note_manifest(const Manifest& manifest) {
  manifest_ = manifest;
  needs_ = needs_of(manifest);
  project_->change([&](JoinedProject& joined) {
    joined.name = manifest.name;
    joined.finished = manifest.finished;
  });
  if (manifest.finished) {
    workshop_.ask_for_news.ring();
    workshop_.look_again.ring();
  }
}

void ProjectSession::ask_for_unit(const Permit& permit, bool has_rivals) {
  // Before the lease, so that a device that fails holds up nobody. One that falls back to fp32 has another speed.
  if (speed_ == 0 || bench_.trainer.self_test_is_due()) {
    show(Activity::measuring, translate("work", "Testing the {}, and measuring its speed.").with(bench_.device.name));
    Trainer& trainer = bench_.trainer.get(permit.verdict.pace, permit.verdict.memory_budget, permit.training);
    const MeasureJob job{.shape = manifest_.model, .share = manifest_.share};
    speed_ = trainer.run({job}, stop_).scores.at("tokens_per_second") / permit.verdict.pace;
    // The verdict may have changed meanwhile.
    return;
  }
  if (must_follow(permit, has_rivals)) return help(permit);
  if (const Profile profile = workshop_.settings.current().profile; profile != introduced_) {
    client_.introduce(workshop_.identity, profile);
    introduced_ = profile;
  }
  // The first request is answered at once, so that the reason for a wait can be shown during it.
  const double alone_wait = empty_answers_ == 0 ? 0 : long_wait_seconds;
  if (empty_answers_ > 0) bench_.show(idle_status(permit));
  const Stopwatch asked;
  asking_ = true;
  LeaseRequest request{device_name_, speed_ * permit.verdict.pace, has_rivals ? 1 : alone_wait,
                       spare_gpu_memory(bench_.device, permit.verdict.memory_budget)};
  if (bench_.device.gpu && !has_rivals) request.crew = project_->crew().speeds();
  if (!request.crew.empty()) request.tokens_per_second = std::reduce(request.crew.begin(), request.crew.end());
  request.client = this_version();
  const Assignment assignment = client_.lease(workshop_.identity, request);
  if (assignment.unit) {
    units_.emplace_back(workshop_, *project_, bench_.device, assignment.signed_unit);
    empty_answers_ = 0;
  }
  asking_ = false;
  note_manifest(assignment.manifest);
  assignment.unit ? keep_if_it_fits(permit) : wait_for_work(assignment, has_rivals, asked.seconds());
}

// The needs stay, so no more is asked for until they can be met.
void ProjectSession::keep_if_it_fits(const Permit& permit) {
  const Needs& needs = needs_.emplace(needs_of(units_.back().unit(), manifest_));
  if (const std::string reason = unmet(needs, permit); !reason.empty()) hand_back(outcome::returned, reason);
}

void ProjectSession::wait_for_work(const Assignment& assignment, bool has_rivals, double asked_seconds) {
  if (assignment.too_slow) {
    if (workshop_.options.overrides.rehearsal) throw FatalProjectError(assignment.reason + " Choose a smaller model.");
    // The PC may only have been busy, so it is measured anew.
    speed_ = 0;
    bench_.trainer.end();
    return pause_for(too_slow_rest_seconds, Activity::held, assignment.reason);
  }
  if (assignment.ask_again_seconds > 0) {
    if (++empty_answers_ <= 2) workshop_.log(assignment.reason);
    return pause_for(assignment.ask_again_seconds, Activity::waiting, assignment.reason);
  }
  if (++empty_answers_ == 2) workshop_.log(assignment.reason);
  // A server that does not hold requests must not be asked without pause.
  const double alone_pause = empty_answers_ == 1 ? 0 : 1 - asked_seconds;
  pause_for(has_rivals ? backoff_seconds(std::min(empty_answers_ + 2, 6)) : alone_pause, Activity::waiting,
            assignment.reason);
}

bool ProjectSession::resume_unit() {
  HeldUnit& held = units_.back();
  held.begin_sitting();
  const bool is_ours = held.unit().volunteer == workshop_.identity.public_key();
  if (is_ours && client_.report(workshop_.identity, {held.unit().id, held.first_progress_count()})) {
    workshop_.log(formatted("Going on with unit {}.", held.unit().id));
    return true;
  }
  hand_back(outcome::interrupted, translate("work", "It was interrupted, and has gone to somebody else.").text());
  return false;
}

Fetching ProjectSession::fetching_with(ProjectClient& client, const std::stop_token& stop,
                             const TransferCallback& on_bytes) const {
  const auto download = [&client, on_bytes](const BlobRef& blob, const BlobFolder& folder) {
    client.download(blob, folder, [&](int64_t in_place) { on_bytes(in_place, blob.bytes); });
  };
  Fetching fetching{.manifest = manifest_,
                    .download = download,
                    .log = [this](const std::string& line) { workshop_.log(line); },
                    .stop = stop};
  // In a rehearsal the server is on this PC.
  if (!workshop_.options.overrides.rehearsal) {
    const HubAccess web{workshop_.web_route(), on_bytes, fetching.log, stop};
    if (workshop_.settings.current().download_from_hub) fetching.hub = web;
    fetching.mirrors =
        MirrorAccess{web, client.address(), [&client](const std::string& hash) { return client.address_of(hash); }};
  }
  return fetching;
}

void ProjectSession::fetch_inputs(const Unit& unit, Heartbeat& heartbeat) {
  // Until the next manifest comes.
  manifest_.lines.insert(manifest_.lines.end(), unit.lines.begin(), unit.lines.end());
  Fetching fetching = fetching_with(client_, stop_, [&](int64_t in_place, int64_t bytes) {
    heartbeat.note_progress();
    units_.back().pick_up();
    show(Activity::downloading,
         translate("work", "Downloading for {}: {} of {}.").with(name(), as_size(in_place), as_size(bytes)));
  });
  fetching.on_progress = [&] { heartbeat.note_progress(); };
  if (fetching.hub) {
    fetching.hub->on_wait = [&](const std::string& sentence) {
      heartbeat.note_progress();
      show(Activity::downloading, sentence);
    };
  }
  show(Activity::downloading, translate("work", "Getting the newest model of {}.").with(name()));
  // The last unit's inputs stay until now, since the new weights are reached from them.
  inputs_ = project_->cache().gather(unit.inputs, fetching);
  fetched_ahead_.clear();
}

std::jthread ProjectSession::fetch_ahead(const Unit& unit, const Permit& permit) {
  const std::vector<BlobRef> shards = worth_fetching_ahead(unit);
  Needs needs = needs_of(unit, manifest_);
  for (const BlobRef& shard : shards) needs.costs.disk_bytes += shard.bytes;
  if (shards.empty() || !unmet(needs, permit).empty()) return {};
  const auto* const job = std::get_if<TrainJob>(&unit.job);
  const int64_t weight_bytes = job == nullptr ? 0 : size_or_zero(inputs_->files.at(job->model.weights));
  return std::jthread([this, shards, weight_bytes](const std::stop_token& stop) {
    try {
      ProjectClient client = project_->client(workshop_.transports, stop);
      client.read_as(workshop_.identity);
      const Fetching fetching = fetching_with(client, stop, [](int64_t, int64_t) {});
      // One at a time, so that another device of this PC waits for one shard at most.
      for (const BlobRef& shard : shards) fetched_ahead_.push_back(project_->cache().gather({shard}, fetching));
      fetched_ahead_.push_back(project_->cache().make_room(weight_bytes, stop));
    } catch (const std::exception&) {
      // The unit that needs them tries again, and says what is wrong.
      return;
    }
  });
}

void ProjectSession::train(HeldUnit& held, const Permit& permit) {
  const Unit& unit = held.unit();
  Heartbeat heartbeat(*project_, workshop_.transports, workshop_.identity, unit, held.first_progress_count());
  fetch_inputs(unit, heartbeat);
  // Its checkpoint may have been computed from the damaged file.
  if (inputs_->met_damage) held.start_over();
  const BlobFolder& results = project_->cache().results();
  // The trainer reads the files some time after their check, and a wrong result would be held against this volunteer.
  const auto require_sound_inputs = [&] {
    if (inputs_->are_still_sound()) return;
    held.start_over();
    throw DamagedInput(translate("work", "A downloaded file was damaged on this PC's disk.").text());
  };
  StoredOutput output;
  try {
    output = compute(held, permit, heartbeat);
    require_acceptable(unit.job, output, results);
    require_sound_inputs();
  } catch (const Error&) {
    for (const auto& [name, blob] : output.blobs) results.remove(blob.hash);
    require_sound_inputs();
    throw;
  }
  held.keep_result({unit.id, std::move(output.blobs), std::move(output.scores)});
}

StoredOutput ProjectSession::compute(HeldUnit& held, const Permit& permit, Heartbeat& heartbeat) {
  const Unit& unit = held.unit();
  const bool from_the_start = !std::filesystem::exists(held.checkpoint());
  Trainer* trainer = &bench_.trainer.get(bench_.current_pace(), permit.verdict.memory_budget, permit.training);
  if (unit.other_precision) trainer = &bench_.trainer.restart_in_other_precision();
  workshop_.log(formatted("Training unit {} of round {}: {} tokens.", unit.id, unit.round, with_commas(unit.tokens)));
  const std::string sentence =
      (std::holds_alternative<EvaluateJob>(unit.job) ? translate("work", "Scoring a candidate in round {} of {}.")
                                                     : translate("work", "Training round {} of {}."))
          .with(unit.round, name());
  show(Activity::training, sentence);

  Pacer pacer;
  std::optional<std::jthread> fetching_ahead;
  const auto tokens = static_cast<double>(std::max<int64_t>(1, unit.tokens));
  const auto on_progress = [&](double done) {
    const double pace = bench_.current_pace();
    bench_.trainer.set_pace(pace);
    heartbeat.note_progress();
    held.note_training(done, pacer.note(done, pace));
    // By then the line is free, and the unit is likely to be finished.
    if (done >= 0.5 && !fetching_ahead) fetching_ahead = fetch_ahead(unit, permit);
    WorkStatus now = status(Activity::training, sentence);
    const double rate = pacer.share_per_second().value_or(speed_ * pace / tokens);
    if (now.unit && rate > 0) {
      now.tokens_per_second = rate * tokens;
      now.unit->seconds_left = (1 - done) / rate;
    }
    bench_.show(now);
  };
  make_folder(held.checkpoint().parent_path());
  const CheckpointPlan plan{held.checkpoint(), workshop_.settings.current().checkpoint_gb_per_hour * 1e9 / 3600};
  const std::optional<StoredOutput> shared = train_with_crew(unit, permit, on_progress);
  StoredOutput output = shared ? *shared
                               : run_into(*trainer, {.job = unit.job, .files = inputs_->files, .checkpoint = plan},
                                          project_->cache().results(), stop_, on_progress);
  held.note_training(1, pacer.note(1, bench_.current_pace()));
  bench_.trainer.mark_used();
  if (from_the_start && !shared && !unit.other_precision && speed_ > 0)
    speed_ = (speed_ + (tokens / pacer.full_pace_seconds())) / 2;
  return output;
}

// For the first unit, whose result is unusable.
void ProjectSession::compute_again(const std::string& cause) {
  // Only one unit can be open.
  if (has_open_unit()) {
    units_.front().settle(outcome::failed, cause);
    return units_.pop_front();
  }
  units_.front().start_over();
  units_.splice(units_.end(), units_, units_.begin());
  // The waits grow, so that a failing disk does not keep the device at one unit without pause.
  note_interruption(cause);
}

void ProjectSession::send(HeldUnit& held) {
  const auto drop = [&](const char* outcome, const Error& error) {
    held.settle(outcome, error.what());
    units_.pop_front();
  };
  if (held.unit().volunteer != workshop_.identity.public_key())
    return drop(outcome::failed, Error(translate("work", "It belongs to an identity that was replaced.").text()));
  if (held.seconds_aside()) held.begin_sitting();
  Heartbeat heartbeat(*project_, workshop_.transports, workshop_.identity, held.unit(), held.first_progress_count());
  const auto on_progress = [&](int64_t sent) {
    heartbeat.note_progress();
    show(Activity::uploading, translate("work", "Uploading to {}: {} sent.").with(name(), as_size(sent)));
  };
  const auto to_store = [&](const Piece& piece, const Path& file) {
    // A result may go out before this process has asked for any work.
    try {
      if (manifest_.store.empty()) manifest_.store = client_.manifest().store;
    } catch (const Refusal&) {
      return false;
    }
    const HubAccess web{workshop_.web_route(), [&](int64_t sent, int64_t) { on_progress(sent); },
                        [&](const std::string& line) { workshop_.log(line); }, stop_};
    return send_to_store(piece, file, manifest_, {web, client_.address()});
  };
  if (network_failures_ == 0) show(Activity::uploading, translate("work", "Uploading to {}.").with(name()));
  try {
    held.settle(
        client_.deliver(workshop_.identity, held.signed_result(), project_->cache().results(), on_progress, to_store));
  } catch (const DamagedResult& damage) {
    return compute_again(damage.what());
  } catch (const Refusal& refusal) {
    drop(outcome::rejected, refusal);
    throw Error(refusal.what());
  }
  units_.pop_front();
  note_finished_work();
}

}  // namespace lullwork
