#include "core/volunteer/work/project_session.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/translation.h"

namespace lullwork {

ProjectSession::State ProjectSession::state() const {
  if (units_.has_result()) return State::has_result;
  if (!requester_.needs()) return State::disconnected;
  return units_.empty() ? State::needs_unit : State::has_open_unit;
}

bool ProjectSession::is_ready() const { return !status_.is_waiting() && context_.problem().empty(); }

// Half a lease is safe, since heartbeats leave at least three quarters of it when work is suspended.
double ProjectSession::grace_seconds(const LeasedUnit& leased) const {
  return std::min(context_.volunteer.settings.current().grace_seconds, leased.unit().lease_seconds / 2);
}

bool ProjectSession::keeps_device() const {
  return !units_.empty() && units_.front().seconds_suspended().value_or(0) < grace_seconds(units_.front()) &&
         context_.problem().empty();
}

double ProjectSession::seconds_until_due() const {
  const double left = status_.seconds_left();
  // A unit's grace period is polled, so that the unit is handed back in time.
  return std::min(left > 0 ? left : HUGE_VAL, has_open_unit() || keeps_device() ? 0.25 : HUGE_VAL);
}

std::string ProjectSession::why_unfit(const Permit& permit) const {
  const std::optional<ResourceNeeds>& needs = requester_.needs();
  if (!needs || has_open_unit()) return "";
  if (failures_.is_short_of_memory(permit)) {
    return translate("work", "Waiting for more free memory: several units of {0} did not fit on the {1}.")
        .with(context_.project_name(), context_.device.info.name);
  }
  return why_needs_are_unmet(context_, *needs, permit);
}

WorkStatus ProjectSession::idle_status(const Permit& permit) const {
  if (is_unneeded()) return {};
  const std::string problem = context_.problem();
  if (!problem.empty()) return status_.describe(Activity::stuck, problem);
  const std::string unfit = why_unfit(permit);
  return unfit.empty() ? status_.describe_wait() : status_.describe(Activity::paused, unfit);
}

bool ProjectSession::can_deliver() const { return state() == State::has_result && is_ready(); }

bool ProjectSession::can_work(const Permit& permit) const {
  const bool step_is_allowed = units_.empty() ? permit.decision.may_lease : state() != State::has_result;
  return step_is_allowed && is_wanted() && is_ready() && why_unfit(permit).empty();
}

void ProjectSession::deliver(const Permit& permit) {
  attempt(permit, permit.uploading, [&] { sender_.send_next(); });
}

double ProjectSession::work(const Permit& permit, bool has_other_projects) {
  std::optional<Stopwatch> busy;
  attempt(permit, permit.training, [&] {
    if (!prepare_unit(permit, has_other_projects)) return;
    busy.emplace();
    runner_.run(units_.open_unit(), permit);
    fetcher_.follow_draft(permit);
  });
  const double seconds = busy ? busy->seconds() : 0;
  context_.device.trainer.record_work(seconds);
  return seconds;
}

bool ProjectSession::prepare_unit(const Permit& permit, bool has_other_projects) {
  switch (state()) {
    case State::has_result:
      break;
    case State::disconnected:
      requester_.connect();
      break;
    case State::needs_unit:
      seek_unit(permit, has_other_projects);
      return has_open_unit();
    case State::has_open_unit:
      return requester_.resume_unit();
  }
  return false;
}

void ProjectSession::seek_unit(const Permit& permit, bool has_other_projects) {
  if (!project().redeem_invite(context_.client, context_.volunteer.identity)) return;
  if (requester_.must_measure()) {
    // The lease is left to the next step, since the policy's decision may change during the measurement.
    requester_.measure(permit);
  } else if (!group_.must_follow(permit, has_other_projects)) {
    const WorkRequester::Situation situation{has_other_projects, fetcher_.lacks_weights(), idle_status(permit)};
    const WorkRequester::Answer answer = requester_.request_unit(permit, situation);
    if (answer == WorkRequester::Answer::fetch_weights) fetcher_.fetch_weights();
    if (answer == WorkRequester::Answer::wait_for_round) fetcher_.follow_draft(permit);
  } else if (group_.follow(permit)) {
    failures_.record_finished_work();
  }
}

void ProjectSession::attempt(const Permit& permit, const std::stop_token& permission,
                             const std::function<void()>& action) {
  const CombinedStop stop(permission, project().retired());
  context_.stop = stop.token();
  context_.client.set_stop(context_.stop);
  GpuGroup& group = project().gpu_group();
  group.set_busy(context_.device_alias, true);
  // The recovery may throw too, and the group must not wait for this device then.
  const std::shared_ptr<void> idle_on_exit(nullptr, [&](void*) { group.set_busy(context_.device_alias, false); });
  try {
    action();
    failures_.record_success();
  } catch (const std::exception& error) {
    failures_.recover(error, permit);
    group.leave(context_.device_alias);
    if (!units_.empty()) units_.front().suspend();
  }
}

void ProjectSession::hand_back_unfinished() {
  units_.hand_back(UnitOutcome::returned,
                   translate("work", "The unit was handed back for somebody else to finish.").text());
}

void ProjectSession::clean_up() {
  if (has_open_unit()) {
    const LeasedUnit& leased = units_.open_unit();
    if (!is_wanted() || leased.seconds_suspended().value_or(-1) >= grace_seconds(leased)) hand_back_unfinished();
  }
  if (is_wanted()) return;
  free_memory();
  if (project().joined().finished && units_.empty() && project().disk_bytes() > 0 && !project().awaits_model_copy)
    project().drop_inputs();
}

void ProjectSession::leave() {
  if (!has_open_unit()) return;
  if (project().retired().stop_requested() || !std::filesystem::exists(units_.open_unit().checkpoint()))
    hand_back_unfinished();
}

}  // namespace lullwork
