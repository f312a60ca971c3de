// When a seat acts, and what it does about failures. The actions themselves are in seat_work.cpp.
#include "core/volunteer/work/project_session.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/crypto/sha256.h"
#include "core/net/retry.h"
#include "core/platform/pc_memory.h"
#include "core/protocol/refusal.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

constexpr int max_failures = 5;
// So that the longest wait is an hour.
constexpr double dormant_slowness = 60;

// Two PCs that share an identity must not take each other's leases. The hash keeps the PC's name private.
std::string name_for_servers(const VolunteerContext& workshop, const DeviceInfo& device) {
  const std::string place = host_name() + machine_id() + workshop.home.folder().string() + device.key();
  return device.id + "@" + sha256(workshop.identity.seed() + place).substr(0, 8);
}

// An error may name a file, and the paths of these two folders often hold the user's name.
std::string without_own_paths(std::string text, const Home& home) {
  for (const auto& [path, name] :
       {std::pair(home.folder(), "HOME"), {sibling_program("lullwork").parent_path(), "PROGRAMS"}}) {
    const std::string folder = std::filesystem::absolute(path).string();
    if (!path.has_relative_path()) continue;
    for (size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at))
      text.replace(at, folder.size(), name);
  }
  return text;
}

}  // namespace

ProjectSession::ProjectSession(DeviceContext& bench, SharedMembership project)
    : bench_(bench),
      workshop_(bench.workshop),
      project_(std::move(project)),
      device_name_(name_for_servers(workshop_, bench.device)),
      client_(project_->client(workshop_.transports)) {
  client_.read_as(workshop_.identity);
  for (HistoryEntry& entry : project_->adopt_units(bench_.device.key()))
    units_.emplace(entry.result.empty() ? units_.end() : units_.begin(), workshop_, *project_, std::move(entry));
}

bool ProjectSession::has_open_unit() const { return !units_.empty() && !units_.back().is_trained(); }

// Heartbeats leave three quarters of a lease at the least.
double ProjectSession::grace_seconds(const HeldUnit& held) const {
  return std::min(workshop_.settings.current().grace_seconds, held.unit().lease_seconds / 2);
}

bool ProjectSession::keeps_the_turn() const {
  return !units_.empty() && units_.front().seconds_aside().value_or(0) < grace_seconds(units_.front()) &&
         project_->problem_of(bench_.device.key()).empty();
}

// The news may reach a dormant project first.
double ProjectSession::seconds_of_pause_left() const {
  return paused_as_dormant_ && !project_->known().is_dormant() ? 0 : pause_seconds_ - paused_.seconds();
}

double ProjectSession::seconds_until_due() const {
  const double left = seconds_of_pause_left();
  // A unit's grace has to be watched.
  return std::min(left > 0 ? left : HUGE_VAL, has_open_unit() || keeps_the_turn() ? 0.25 : HUGE_VAL);
}

std::string ProjectSession::why_unfit(const Permit& permit) const {
  if (!needs_ || has_open_unit()) return "";
  if (shortage_.forbids_lease(spare_gpu_memory(bench_.device, permit.verdict.memory_budget), age_.seconds())) {
    return translate("work", "Waiting for more free memory: several units of {0} did not fit on the {1}.")
        .with(name(), bench_.device.name);
  }
  return unmet(*needs_, permit);
}

std::string ProjectSession::unmet(const Needs& needs, const Permit& permit) const {
  const std::string reason = misfit(needs.costs, bench_.device, permit.verdict.memory_budget,
                                    workshop_.settings.current(), permit.disk, project_->disk_bytes());
  return reason.empty() ? lack_of_memory(needs, bench_.device, pc_memory_bytes()) : reason;
}

WorkStatus ProjectSession::idle_status(const Permit& permit) const {
  if (is_spare()) return {};
  const std::string problem = project_->problem_of(bench_.device.key());
  if (!problem.empty()) return status(Activity::stuck, problem);
  const std::string unfit = why_unfit(permit);
  return unfit.empty() ? status(paused_status_.activity, paused_status_.sentence) : status(Activity::held, unfit);
}

bool ProjectSession::can_deliver() const {
  return !units_.empty() && units_.front().is_trained() && seconds_of_pause_left() <= 0 &&
         project_->problem_of(bench_.device.key()).empty();
}

bool ProjectSession::can_work(const Permit& permit) const {
  // Asking for more would give up the lease of a result that is still on its way.
  const bool next_step_allowed = units_.empty() ? permit.verdict.may_lease : !units_.front().is_trained();
  return next_step_allowed && is_wanted() && seconds_of_pause_left() <= 0 &&
         project_->problem_of(bench_.device.key()).empty() && why_unfit(permit).empty();
}

void ProjectSession::deliver(const Permit& permit) {
  attempt(permit, permit.uploading, [&] { send(units_.front()); });
}

double ProjectSession::work(const Permit& permit, bool has_rivals) {
  std::optional<Stopwatch> busy;
  attempt(permit, permit.training, [&] {
    if (!needs_) return connect();
    if (units_.empty()) {
      seek_unit(permit, has_rivals);
    } else if (!resume_unit()) {
      return;
    }
    if (units_.empty()) return;
    busy.emplace();
    train(units_.back(), permit);
  });
  const double seconds = busy ? busy->seconds() : 0;
  bench_.trainer.note_work(seconds);
  return seconds;
}

void ProjectSession::seek_unit(const Permit& permit, bool has_rivals) {
  if (!project_->redeem_invite(client_, workshop_.identity)) return;
  const std::string told = client_.pause_reason();
  ask_for_unit(permit, has_rivals);
  if (const std::string& reason = client_.pause_reason(); !reason.empty() && reason != told) workshop_.log(reason);
}

void ProjectSession::attempt(const Permit& permit, const std::stop_token& permission, const std::function<void()>& action) {
  const EitherStop stop(permission, project_->retired());
  stop_ = stop.token();
  client_.set_stop(stop_);
  project_->crew().set_busy(device_name_, true);
  // A handler may throw too, and the crew must not wait for this device then.
  const std::shared_ptr<void> ending(nullptr, [&](void*) { project_->crew().set_busy(device_name_, false); });
  try {
    action();
    network_failures_ = 0;
    return;
  } catch (const Stopped&) {
    bench_.trainer.end();
    if (asking_) release();
  } catch (const DamagedDownload& error) {
    note_interruption(error.what());
  } catch (const DamagedInput& error) {
    note_interruption(error.what());
  } catch (const NetworkError& error) {
    asking_ = false;
    wait_for_network(error.what());
  } catch (const WrongServer& error) {
    // Where the project has answered before, this is more likely a network's login page.
    project_->joined().name.empty() ? give_up(error.what()) : wait_for_network(error.what());
  } catch (const NotAdmitted& refusal) {
    note_refusal(refusal);
  } catch (const FatalProjectError& error) {
    give_up(error.what());
  } catch (const ShortOfMemory& error) {
    note_shortage(permit, error.what());
  } catch (const DeviceLost& error) {
    bench_.trainer.note_lost_device(error.what());
    note_interruption(error.what());
  } catch (const TrainerKilled& error) {
    note_interruption(error.what());
  } catch (const NotFinite& error) {
    note_divergence(error.what());
  } catch (const Refusal& refusal) {
    // Without a unit, no work of this device's has been refused.
    asking_ = false;
    has_open_unit() ? note_error(refusal.what()) : wait_for_network(refusal.what());
  } catch (const std::exception& error) {
    note_error(error.what());
  }
  project_->crew().leave(device_name_);
  if (!units_.empty()) units_.front().set_aside();
}

void ProjectSession::wait_for_network(const std::string& cause) {
  KnownProject& known = project_->known();
  const double wait = std::max(backoff_seconds(++network_failures_), known.seconds_to_wait());
  empty_answers_ = 0;
  known.note_silence();
  if (!known.is_dormant())
    return pause_for(wait, Activity::connecting, translate("work", "{} Trying again shortly.").with(cause));
  pause_for(
      dormant_slowness * wait, Activity::connecting,
      translate("work", "{} has not answered for a day, and is dormant. It wakes when it answers again.").with(name()));
  paused_as_dormant_ = true;
  if (has_open_unit()) return;
  free_memory();
  project_->cache().drop_inputs();
  project_->take_stock();
}

void ProjectSession::note_error(const std::string& cause) {
  bench_.trainer.end();
  if (has_open_unit()) hand_back_failed(outcome::failed, cause);
  note_failure(cause);
}

// A run that has diverged gives every device numbers that are not finite. Its server pauses and its owner rolls it
// back, so this is no reason to stop. A faulty card can give such numbers too, and the self-test tells which it is.
void ProjectSession::note_divergence(const std::string& cause) {
  constexpr int divergences_between_tests = 3;
  bench_.trainer.end();
  if (has_open_unit()) hand_back_failed(outcome::failed, cause, /*not_finite=*/true);
  if (++divergences_ % divergences_between_tests == 0) bench_.trainer.doubt_device();
  note_interruption(cause);
}

// A PC that can never finish a unit must not download for ever.
void ProjectSession::note_failure(const std::string& cause) {
  bench_.trainer.end();
  if (++failures_ == max_failures)
    return give_up(translate("work", "Stopped after {} failures in a row. {}").with(max_failures, cause));
  const std::string sentence = translate("work", "{} Trying again shortly.").with(cause);
  workshop_.log(sentence);
  pause_for(backoff_seconds(failures_), Activity::waiting, sentence);
}

// The unit goes on from its checkpoint. The waits keep doubling up to an hour, so that a PC whose trainer is killed
// every time does not lease and download without pause.
void ProjectSession::note_interruption(const std::string& cause) {
  constexpr int within_a_minute = 8;
  bench_.trainer.end();
  const int further = std::clamp(++interruptions_ - within_a_minute, 0, 6);
  const std::string sentence = translate("work", "{} Trying again shortly.").with(cause);
  workshop_.log(sentence);
  pause_for(backoff_seconds(interruptions_) * std::min(dormant_slowness, std::ldexp(1.0, further)), Activity::waiting,
            sentence);
}

void ProjectSession::note_shortage(const Permit& permit, const std::string& cause) {
  bench_.trainer.end();
  const int64_t spare = spare_gpu_memory(bench_.device, permit.verdict.memory_budget);
  const double waits = shortage_.note(spare, has_open_unit(), age_.seconds());
  if (has_open_unit()) hand_back_failed(outcome::returned, cause);
  // Measuring the speed again shows whether the model fits, before another unit is leased.
  speed_ = 0;
  pause_for(waits * workshop_.options.memory_wait_seconds, Activity::held,
            translate("work", "Waiting for free memory. {}").with(cause));
}

void ProjectSession::note_finished_work() {
  failures_ = 0;
  interruptions_ = 0;
  divergences_ = 0;
  shortage_ = {};
  bench_.trainer.note_finished_work();
}

void ProjectSession::give_up(const std::string& problem) {
  bench_.trainer.end();
  failures_ = 0;
  if (has_open_unit()) hand_back_failed(outcome::failed, problem);
  if (asking_) release();
  workshop_.log(problem);
  project_->set_problem(bench_.device.key(), problem);
}

void ProjectSession::note_refusal(const NotAdmitted& refusal) {
  asking_ = false;
  // It counts as a failure, so that no server can keep this going.
  if (refusal.invite_would_help() && project_->redeem_again())
    return note_failure(translate("work", "The project asks for the invite again.").text());
  bench_.trainer.end();
  workshop_.log(refusal.what());
  project_->turn_away(refusal.what());
}

void ProjectSession::pause_for(double seconds, Activity activity, const std::string& sentence) {
  if (sentence != paused_status_.sentence && activity == Activity::connecting) workshop_.log(sentence);
  paused_ = {};
  pause_seconds_ = seconds;
  paused_as_dormant_ = false;
  paused_status_ = {activity, sentence};
}

WorkStatus ProjectSession::status(Activity activity, const std::string& sentence) const {
  WorkStatus status{activity, sentence, project_->key()};
  if (!units_.empty()) status.unit = units_.front().progress();
  return status;
}

void ProjectSession::show(Activity activity, const std::string& sentence) { bench_.show(status(activity, sentence)); }

std::string ProjectSession::name() const {
  const JoinedProject joined = project_->joined();
  return joined.name.empty() ? joined.invite.origin : joined.name;
}

void ProjectSession::free_memory() {
  inputs_.reset();
  fetched_ahead_.clear();
}

void ProjectSession::tidy() {
  if (has_open_unit()) {
    const HeldUnit& held = units_.back();
    if (!is_wanted() || held.seconds_aside().value_or(-1) >= grace_seconds(held))
      hand_back(outcome::returned, translate("work", "It was handed back, for somebody else to finish.").text());
  }
  if (is_wanted()) return;
  free_memory();
  if (project_->joined().finished && units_.empty() && project_->disk_bytes() > 0) {
    project_->cache().drop_inputs();
    project_->take_stock();
  }
}

void ProjectSession::leave() {
  if (!has_open_unit()) return;
  if (project_->retired().stop_requested() || !std::filesystem::exists(units_.back().checkpoint()))
    hand_back(outcome::returned, translate("work", "It was handed back, for somebody else to finish.").text());
}

void ProjectSession::hand_back(const char* outcome, const std::string& reason) {
  release();
  // If the history cannot be written, the unit stays, and is handed back again.
  units_.back().settle(outcome, reason);
  units_.pop_back();
}

void ProjectSession::hand_back_failed(const char* outcome, const std::string& reason, bool not_finite) {
  release(without_own_paths(reason, workshop_.home), not_finite);
  units_.back().settle(outcome, reason);
  units_.pop_back();
}

void ProjectSession::release(const std::string& failure, bool not_finite) {
  asking_ = false;
  try {
    client_.release(workshop_.identity, {device_name_, failure, not_finite});
  } catch (const Error& error) {
    workshop_.log(formatted("Could not tell the project that this device is leaving. {}", error.what()));
  }
}

}  // namespace lullwork
