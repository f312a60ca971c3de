#include "core/volunteer/volunteer.h"

#include "core/protocol/client_version.h"
#include "core/volunteer/projects/status_poller.h"
#include "core/volunteer/policy/supervisor.h"
#include "core/volunteer/projects/verdicts.h"

namespace lullwork {

class Volunteer::Parts {
 public:
  explicit Parts(VolunteerOptions options) : workshop(std::move(options)) {}

  void announce_change() {
    supervisor.wake();
    workshop.options.on_change();
  }

  SharedMembership joined(const std::string& key) const {
    SharedMembership project = workshop.projects.find(key);
    if (!project) fail("You are not in that project any more.");
    return project;
  }

  VolunteerContext workshop;
  Supervisor supervisor{workshop};
  StatusPoller news{workshop, [this] { return supervisor.may_use_network(); }};
};

Volunteer::Volunteer(VolunteerOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Volunteer::~Volunteer() = default;

VolunteerView Volunteer::view() const {
  const VolunteerContext& workshop = parts_->workshop;
  VolunteerView view{.preferences = workshop.settings.current(),
                     .settings_problem = workshop.settings.problem(),
                     .history_problem = workshop.history_problem,
                     .bytes_this_month = workshop.usage.bytes_in_month(local_time(unix_time()).day),
                     .identity = workshop.identity.public_key(),
                     .history_revision = workshop.history_revision};
  for (const SharedMembership& project : workshop.projects.all()) view.projects.push_back(project->view());
  parts_->supervisor.describe(view);
  view.preferences.forget_ended_pause(unix_time());
  return view;
}

void Volunteer::change_preferences(const std::function<void(Preferences&)>& change) {
  const auto obey = [&] {
    parts_->workshop.configure_link();
    parts_->announce_change();
  };
  try {
    parts_->workshop.settings.change(change);
  } catch (const Error&) {
    obey();
    throw;
  }
  obey();
}

void Volunteer::work_now_for(const std::string& project, bool wanted) {
  parts_->supervisor.work_now_for(project, wanted);
  parts_->workshop.options.on_change();
}

void Volunteer::work_now(bool wanted) {
  for (const SharedMembership& project : parts_->workshop.projects.all())
    work_now_for(project->key(), wanted && parts_->workshop.is_wanted(*project));
}

void Volunteer::lend_cpu_to(const std::string& project) {
  parts_->workshop.lend_cpu_to(project);
  parts_->announce_change();
}

void Volunteer::set_watched(bool watched) {
  if (parts_->workshop.watched.exchange(watched) != watched) parts_->supervisor.wake();
}

ProjectStatus Volunteer::preview(const Invite& invite, const std::stop_token& stop) {
  ProjectStatus status = ProjectClient(invite, parts_->workshop.transports, stop).status();
  require_recent_client(status.oldest_client);
  return status;
}

void Volunteer::join(const Invite& invite, bool donating, const std::string& name) {
  parts_->workshop.projects.join(invite, donating, name, [&] { parts_->supervisor.wake(); });
  parts_->announce_change();
}

void Volunteer::set_share(const std::string& project, bool donating, int64_t share) {
  if (share < 1 || share > 100) fail("A project's share is from 1 to 100, and {} is not.", share);
  parts_->joined(project)->change([&](JoinedProject& joined) {
    joined.donating = donating;
    joined.share = share;
  });
  parts_->announce_change();
}

void Volunteer::leave(const std::string& project) {
  parts_->workshop.projects.leave(project, [&] { parts_->supervisor.wake(); });
  parts_->supervisor.work_now_for(project, false);
  parts_->workshop.note_history_changed();
  parts_->announce_change();
}

void Volunteer::try_again(const std::string& project) {
  parts_->joined(project)->clear_problems();
  parts_->announce_change();
}

void Volunteer::fetch_verdicts(const std::string& project, const std::stop_token& stop) {
  const SharedMembership membership = parts_->joined(project);
  ProjectClient client = membership->client(parts_->workshop.transports, stop);
  try {
    catch_up_on_verdicts(parts_->workshop, *membership, client);
  } catch (const Error& error) {
    parts_->workshop.log(formatted("Some credit is still pending. {}", error.what()));
  }
}

std::string Volunteer::why_turned_away(const std::string& project) const {
  return parts_->joined(project)->why_turned_away();
}

}  // namespace lullwork
