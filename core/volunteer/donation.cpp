#include "core/volunteer/donation.h"

#include <algorithm>

#include "core/base/clock.h"
#include "core/base/process/signals.h"

namespace lullwork {
namespace {

bool is_stuck(const VolunteerView& view) {
  return view.activity == Activity::stuck && std::ranges::all_of(view.devices, [](const DeviceView& device) {
           return !device.enabled || device.work.activity == Activity::stuck;
         });
}

// This does not wait for a device to be refused, since no device asks for work while the PC is in use.
std::string why_no_project_admits(const Volunteer& volunteer, const std::vector<ProjectView>& projects) {
  std::string reason;
  for (const ProjectView& project : projects) {
    if (project.joined.finished) continue;
    reason = volunteer.why_not_admitted(project.joined.invite.project_key);
    if (reason.empty()) break;
  }
  return reason;
}

}  // namespace

bool donate(VolunteerOptions options, const std::optional<Invite>& invite, const std::stop_token& stop) {
  WakeSignal changed;
  options.on_change = [&, also = options.on_change] {
    also();
    changed.notify();
  };
  if (invite) options.overrides.only_project = invite->project_key;
  Volunteer volunteer(options);
  if (invite) volunteer.join(*invite);
  const auto is_ours = [&](const ProjectView& project) {
    return invite ? project.joined.invite.project_key == invite->project_key : project.joined.donating;
  };
  if (std::ranges::none_of(volunteer.view().projects, is_ours))
    fail<UsageError>("You donate to no project yet. Give an invite link: lullwork donate LINK.");

  for (; !stop.stop_requested(); changed.wait(2, stop)) {
    VolunteerView view = volunteer.view();
    std::erase_if(view.projects, std::not_fn(is_ours));
    const auto fetch_last_credit_reports = [&] {
      for (const ProjectView& project : view.projects)
        volunteer.fetch_credit_report(project.joined.invite.project_key, stop);
    };
    if (const std::string reason = why_no_project_admits(volunteer, view.projects); !reason.empty()) {
      fetch_last_credit_reports();
      throw Error(reason);
    }
    if (is_stuck(view)) throw Error(view.sentence);
    for (const ProjectView& project : view.projects) {
      // The project's last result can never be sent.
      if (project.joined.finished && project.unsettled_units > 0 && !project.problem.empty())
        throw Error(project.problem);
    }
    if (std::ranges::all_of(view.projects, [](const ProjectView& project) {
          return project.joined.finished && project.unsettled_units == 0;
        })) {
      fetch_last_credit_reports();
      return true;
    }
    // Training signals a change at every step, so this limits how often the view is built.
    sleep_for(0.05, stop);
  }
  return false;
}

}  // namespace lullwork
