#include "ui/model/conditions.h"

#include <algorithm>

#include "core/protocol/client_version.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/models/model_download.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {

Condition pause_condition(PauseReason reason) {
  const auto resting = [](const QString& title) { return Condition{StatusLevel::idle, "moon", title}; };
  switch (reason) {
    case PauseReason::paused:
      return {StatusLevel::paused, "pause", Wording::tr("Paused")};
    case PauseReason::chatting:
      return {StatusLevel::idle, "chat", Wording::tr("Paused for your chat")};
    case PauseReason::game:
      return resting(Wording::tr("Paused for another app"));
    case PauseReason::too_hot:
      return resting(Wording::tr("Cooling down"));
    case PauseReason::no_project:
      return resting(Wording::tr("Ready for a project"));
    case PauseReason::unusable:
    case PauseReason::switched_off:
      return resting(Wording::tr("No device in use"));
    case PauseReason::driver_gone:
    case PauseReason::disk_full:
      return {StatusLevel::error, "attention", Wording::tr("Needs attention")};
    case PauseReason::battery:
    case PauseReason::metered:
    case PauseReason::data_cap:
      return resting(Wording::tr("On hold"));
    case PauseReason::none:
    case PauseReason::schedule:
    case PauseReason::idleness_unknown:
    case PauseReason::in_use:
      break;
  }
  return resting(Wording::tr("Waiting for idle time"));
}

std::optional<Condition> wait_condition(WaitCause cause) {
  switch (cause) {
    case WaitCause::offline:
      return Condition{StatusLevel::error, "offline", Wording::tr("Project offline")};
    case WaitCause::owner_paused:
      return Condition{StatusLevel::paused, "pause", Wording::tr("Paused by its owner")};
    case WaitCause::seat:
      return Condition{StatusLevel::paused, "queue", Wording::tr("Waiting for a seat")};
    case WaitCause::other:
      break;
  }
  return std::nullopt;
}

// A device that works for the project knows more than the last status does.
template <class... Kinds>
bool is_any_of(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

WaitCause wait_cause_of(const ProjectView& project, const VolunteerView& view) {
  WaitCause cause =
      project.status && project.status->state == ProjectState::paused ? WaitCause::owner_paused : WaitCause::other;
  for (const DeviceView& device : view.devices) {
    if (device.work.project != project.joined.invite.project_key) continue;
    if (device.work.activity > Activity::waiting) return WaitCause::other;
    if (device.work.wait_cause != WaitCause::other) cause = device.work.wait_cause;
  }
  return cause;
}

QString clock_text(int64_t seconds) {
  if (seconds >= 600) return Wording::duration(static_cast<double>(seconds + 59));
  seconds = std::max<int64_t>(0, seconds);
  return QString("%1:%2").arg(seconds / 60).arg(seconds % 60, 2, 10, QChar('0'));
}

}  // namespace

bool is_paused(const VolunteerView& view) { return view.preferences.pause != Pause::none; }

bool can_start_now(const VolunteerView& view) {
  return std::ranges::any_of(
      view.projects, [](const ProjectView& project) { return is_waiting_for_idle(project.donation.pause_reason); });
}

const KeptModelView* kept_model_of(const PublicKey& project, const VolunteerView& view) {
  const auto found = std::ranges::find(view.kept_models, project, &KeptModelView::project);
  return found == view.kept_models.end() ? nullptr : &*found;
}

const FinishedProject* record_of(const PublicKey& project, const VolunteerView& view) {
  const auto found = std::ranges::find(view.finished_projects, project, &FinishedProject::key);
  return found == view.finished_projects.end() ? nullptr : found->get();
}

bool is_final(const KeptModelView& copy, const VolunteerView& view) {
  return copy.finished && std::ranges::none_of(view.projects, [&](const ProjectView& project) {
           return project.joined.invite.project_key == copy.project && project.status && !project.status->finished() &&
                  project.status->round > copy.round;
         });
}

const FinishedProject* project_just_finished(const VolunteerView& view) {
  const auto is_open = [](const ProjectView& project) { return project.joined.donating && !project.joined.finished; };
  if (std::ranges::any_of(view.projects, is_open)) return nullptr;
  const FinishedProject* latest = nullptr;
  for (const ProjectView& project : view.projects) {
    const FinishedProject* const record = record_of(project.joined.invite.project_key, view);
    if (record != nullptr && project.joined.finished && (latest == nullptr || record->day >= latest->day))
      latest = record;
  }
  return latest;
}

Condition condition_of(const VolunteerView& view) {
  if (!view.ready) return {StatusLevel::idle, "moon", Wording::tr("Checking this PC")};
  if (project_just_finished(view) != nullptr) return {StatusLevel::working, "done", Wording::tr("Project finished")};
  const auto working = [](const QString& title) { return Condition{StatusLevel::working, "working", title}; };
  switch (view.activity) {
    case Activity::training:
      return working(Wording::tr("Training"));
    case Activity::uploading:
      return working(Wording::tr("Uploading"));
    case Activity::downloading:
      return working(Wording::tr("Downloading"));
    case Activity::measuring:
      return working(Wording::tr("Warming up"));
    case Activity::waiting:
      return wait_condition(view.wait_cause)
          .value_or(Condition{StatusLevel::idle, "queue", Wording::tr("Waiting for work")});
    case Activity::connecting:
      return wait_condition(view.wait_cause).value_or(working(Wording::tr("Connecting")));
    case Activity::stuck:
      return {StatusLevel::error, "attention", Wording::tr("Needs attention")};
    case Activity::paused:
      break;
  }
  return pause_condition(view.pause_reason);
}

Condition condition_of(const ProjectView& project, const VolunteerView& view) {
  const DonationView& donation = project.donation;
  if (project.joined.finished) return {StatusLevel::working, "done", Wording::tr("Finished")};
  if (!project.problem.empty()) return {StatusLevel::error, "attention", Wording::tr("Stopped")};
  if (!project.unreachable.empty()) return {StatusLevel::error, "offline", Wording::tr("Offline")};
  if (const std::optional<Condition> wait = wait_condition(wait_cause_of(project, view))) return *wait;
  if (!project.joined.donating) return {StatusLevel::idle, "moon", Wording::tr("Watching")};
  if (!view.ready) return {StatusLevel::idle, "moon", Wording::tr("Starting")};
  if (!donation.has_device) return {StatusLevel::error, "attention", Wording::tr("No device available")};
  if (donation.pause_reason == PauseReason::paused) return pause_condition(PauseReason::paused);
  if (is_waiting_for_idle(donation.pause_reason)) return pause_condition(donation.pause_reason);
  if (donation.pause_reason != PauseReason::none) return {StatusLevel::idle, "moon", Wording::tr("On hold")};
  return {StatusLevel::working, "working",
          donation.started_minutes_left ? Wording::tr("Donating, even while you use the PC") : Wording::tr("Donating")};
}

Problem explained(const QString& cause, const QString& summary) {
  const qsizetype address = cause.indexOf("://");
  if (address < 0) return {cause, {}};
  const qsizetype end_of_plain = cause.lastIndexOf(". ", address);
  return {end_of_plain < 0 ? summary : cause.left(end_of_plain + 1), cause};
}

Problem problem_of(const ProjectView& project) {
  if (!project.problem_summary.empty()) return {display_text(project.problem_summary), display_text(project.problem)};
  return explained(display_text(project.problem),
                   Wording::tr("The project sent something that Lullwork does not trust, so its work has stopped."));
}

Problem problem_of(const std::exception& error) {
  const QString cause = display_text(error.what());
  if (is_any_of<NotAdmitted, ModelTooLarge, ClientTooOld, NewerFormat, Refusal>(error))
    return explained(cause, Wording::tr("The project has refused the request."));
  if (is_any_of<ProxyError>(error)) return {Wording::tr("Your proxy did not let Lullwork reach the project."), cause};
  if (is_any_of<ProjectUnreachable>(error)) {
    return {Wording::tr("The project does not answer. It may be offline, or may have moved. Try again later, or ask "
                        "its owner for a new link."),
            cause};
  }
  if (is_any_of<WrongServer>(error))
    return {Wording::tr("Another server answers at the project's address. Ask the owner for a new link."), cause};
  if (is_any_of<NetworkError>(error))
    return {Wording::tr("The project is busy, or the connection is poor. Try again in a while."), cause};
  return {Wording::tr("Lullwork could not use what the project sent, or could not store it."), cause};
}

Problem without_copy(Problem problem) {
  problem.summary = (Wording::tr("This PC has no copy of the model yet.") + ' ' + problem.summary).trimmed();
  return problem;
}

QString time_left_of(const ProjectView& project, const VolunteerView& view) {
  const bool is_known = project.status && wait_cause_of(project, view) != WaitCause::owner_paused;
  return is_known ? Wording::time_left(*project.status) : QString();
}

QString status_sentence(const VolunteerView& view) {
  if (const FinishedProject* const record = project_just_finished(view))
    return Wording::tr("Thank you for training %1. Your PC is free for the next project.")
        .arg(elided(display_text(record->status.name), 60));
  // The notice below the headline gives the cause.
  if (view.activity == Activity::stuck) {
    const auto stopped = std::ranges::find(view.projects, view.sentence, &ProjectView::problem);
    if (stopped != view.projects.end())
      return Wording::tr("The work for %1 has stopped.").arg(elided(Wording::name_of(*stopped), 60));
  }
  if (view.ready && view.projects.empty() && view.pause_reason == PauseReason::no_project)
    return Wording::tr("Join a project, and this PC trains its model whenever you are away.");
  return display_text(view.sentence);
}

QString countdown_sentence(const VolunteerView& view, int64_t now) {
  if (view.activity == Activity::paused && view.pause_reason == PauseReason::in_use && view.idle_time > 0)
    return Wording::tr("Training starts in %1 if you leave the PC alone.").arg(clock_text(view.idle_time - now));
  if (view.retry_time <= now) return {};
  const bool asks_for_work = view.wait_cause != WaitCause::offline && view.details.empty();
  return (asks_for_work ? Wording::tr("Lullwork asks again in %1.") : Wording::tr("Lullwork tries again in %1."))
      .arg(clock_text(view.retry_time - now));
}

}  // namespace lullwork
