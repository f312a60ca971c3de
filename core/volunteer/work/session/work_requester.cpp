#include "core/volunteer/work/session/work_requester.h"

#include <algorithm>
#include <numeric>

#include "core/base/text/translation.h"
#include "core/base/version.h"
#include "core/net/retry.h"
#include "core/platform/pc_memory.h"

namespace lullwork {
namespace {

// The server may hold a lease request for this long while it has no work.
constexpr double long_poll_seconds = 20;
constexpr double too_slow_wait_seconds = 600;

}  // namespace

std::string why_needs_are_unmet(const SessionContext& session, const ResourceNeeds& needs, const Permit& permit) {
  const DeviceInfo& device = session.device.info;
  const std::string reason =
      why_project_does_not_fit(needs.costs, device, permit.decision.memory_budget, session.volunteer.settings.current(),
                               permit.disk, session.project->disk_bytes());
  return reason.empty() ? lack_of_memory(needs, device, pc_memory_bytes()) : reason;
}

void WorkRequester::connect() {
  ProjectClient& client = session_.client;
  status_.show(Activity::connecting, translate("work", "Connecting to {}.").with(session_.project_name()));
  // The signed status comes first, so that the invite's secret goes only to the project.
  const ProjectStatus status = client.status();
  // An invite-only project shows its manifest only to members.
  if (status.invite_only && !session_.project->redeem_invite(client, session_.volunteer.identity)) return;
  record_manifest(client.manifest());
  session_.project->record_status(status.withheld ? client.status() : status);
  session_.volunteer.log(formatted("Joined \"{}\" with {}.", session_.manifest.name, session_.device.info.name));
}

void WorkRequester::record_manifest(const Manifest& manifest) {
  session_.manifest = manifest;
  needs_ = needs_of(manifest);
  session_.project->cache().pieces().swarm().is_allowed = manifest.allows_peers;
  session_.project->change([&](JoinedProject& joined) {
    joined.name = manifest.name;
    joined.finished = manifest.finished;
  });
  if (manifest.finished) {
    session_.volunteer.wake_status_poller.notify();
    session_.volunteer.wake_supervisor.notify();
  }
}

void WorkRequester::measure(const Permit& permit) {
  DeviceContext& device = session_.device;
  status_.show(Activity::measuring,
               translate("work", "Testing the {}, and measuring its speed.").with(device.info.name));
  Trainer& trainer = device.trainer.get(permit.decision.pace, permit.decision.memory_budget, permit.training);
  const MeasureJob job{.shape = session_.manifest.model,
                       .partition = session_.manifest.partition,
                       .generates = session_.manifest.generates};
  speed_.set_measurement(trainer.run({job}, session_.stop).scores.at("tokens_per_second") / permit.decision.pace);
}

void WorkRequester::send_profile_if_changed() {
  const Profile profile = session_.volunteer.settings.current().profile;
  if (profile == sent_profile_) return;
  session_.client.send_profile(session_.volunteer.identity, profile);
  sent_profile_ = profile;
}

LeaseRequest WorkRequester::lease_request(const Permit& permit, bool has_other_projects) const {
  // The first request is answered at once, so that the reason for a wait can be shown during the later ones.
  const double wait_alone = empty_answers_ == 0 ? 0 : long_poll_seconds;
  LeaseRequest request{session_.device_alias, speed_.at_pace(permit.decision.pace), has_other_projects ? 1 : wait_alone,
                       spare_gpu_memory(session_.device.info, permit.decision.memory_budget)};
  if (session_.device.info.gpu && !has_other_projects) request.group_speeds = session_.project->gpu_group().speeds();
  if (!request.group_speeds.empty())
    request.tokens_per_second = std::reduce(request.group_speeds.begin(), request.group_speeds.end());
  request.client = this_version();
  return request;
}

WorkRequester::Answer WorkRequester::request_unit(const Permit& permit, const Situation& situation) {
  ProjectClient& client = session_.client;
  const std::string earlier_pause = client.owner_pause_message();
  send_profile_if_changed();
  if (empty_answers_ > 0) session_.device.show(situation.idle_status);
  const Stopwatch requested;
  units_.set_request_in_flight(true);
  LeaseRequest request = lease_request(permit, situation.has_other_projects);
  request.lacks_weights = situation.lacks_weights;
  const Assignment assignment = client.lease(session_.volunteer.identity, request);
  if (assignment.unit) {
    units_.add(assignment.signed_unit);
    empty_answers_ = 0;
  }
  units_.set_request_in_flight(false);
  record_manifest(assignment.manifest);
  if (const std::string& pause = client.owner_pause_message(); !pause.empty() && pause != earlier_pause)
    session_.volunteer.log(pause);
  if (assignment.unit) {
    session_.project->record_open_round(assignment.unit->round);
    keep_unit_if_it_fits(permit);
    return Answer::unit;
  }
  if (assignment.fetch_weights && situation.lacks_weights) return Answer::fetch_weights;
  wait_for_work(assignment, situation.has_other_projects, requested.seconds());
  if (assignment.queue_position > 0) status_.explain_wait(WaitCause::seat);
  if (!client.owner_pause_message().empty()) status_.explain_wait(WaitCause::owner_paused);
  const bool round_is_open = assignment.ask_again_seconds == 0 && client.owner_pause_message().empty();
  return round_is_open && !assignment.too_slow ? Answer::wait_for_round : Answer::wait_longer;
}

// The needs of a unit that is handed back are kept, so that no other unit is requested until they can be met.
void WorkRequester::keep_unit_if_it_fits(const Permit& permit) {
  const ResourceNeeds& needs = needs_.emplace(needs_of(units_.open_unit().unit(), session_.manifest));
  if (const std::string reason = why_needs_are_unmet(session_, needs, permit); !reason.empty())
    units_.hand_back(UnitOutcome::returned, reason);
}

void WorkRequester::wait_for_work(const Assignment& assignment, bool has_other_projects, double request_seconds) {
  const VolunteerContext& volunteer = session_.volunteer;
  if (assignment.too_slow) {
    if (volunteer.options.overrides.rehearsal) throw FatalProjectError(assignment.reason + " Choose a smaller model.");
    // The PC may only have been busy, so the device is measured again.
    speed_.reset();
    session_.device.trainer.end();
    return status_.wait(too_slow_wait_seconds, Activity::paused, assignment.reason);
  }
  if (assignment.ask_again_seconds > 0) {
    if (++empty_answers_ <= 2) volunteer.log(assignment.reason);
    const bool is_queued = assignment.queue_position > 0 && session_.client.owner_pause_message().empty();
    const std::string sentence =
        is_queued ? translate("work", "{} has all the PCs that it can use, and yours is number {} in line.")
                        .with(session_.project_name(), with_commas(assignment.queue_position))
                  : assignment.reason;
    return status_.wait(assignment.ask_again_seconds, Activity::waiting, sentence);
  }
  if (++empty_answers_ == 2) volunteer.log(assignment.reason);
  // A server that does not hold requests is asked at most once a second.
  const double wait_alone = empty_answers_ == 1 ? 0 : 1 - request_seconds;
  status_.wait(has_other_projects ? backoff_seconds(std::min(empty_answers_ + 2, 6)) : wait_alone, Activity::waiting,
               assignment.reason);
}

bool WorkRequester::resume_unit() {
  const SigningKey& identity = session_.volunteer.identity;
  LeasedUnit& leased = units_.open_unit();
  leased.begin_resumption();
  const bool is_ours = leased.unit().volunteer == identity.public_key();
  if (is_ours && session_.client.report(identity, {leased.unit().id, leased.first_progress_count()})) {
    session_.volunteer.log(formatted("Going on with unit {}.", leased.unit().id));
    return true;
  }
  units_.hand_back(UnitOutcome::interrupted,
                   translate("work", "The unit was interrupted, and has gone to somebody else.").text());
  return false;
}

}  // namespace lullwork
