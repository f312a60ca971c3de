#include "core/volunteer/volunteer.h"

#include <algorithm>

#include "core/protocol/client_version.h"

#include "core/volunteer/discovery/discovery.h"
#include "core/volunteer/models/model_download.h"
#include "core/volunteer/models/project_endings.h"
#include "core/volunteer/policy/supervisor.h"
#include "core/volunteer/projects/pending_credit.h"
#include "core/volunteer/projects/status_poller.h"
#include "core/volunteer/sharing/sharer.h"

namespace lullwork {

class Volunteer::Parts {
 public:
  explicit Parts(VolunteerOptions options) : context(std::move(options)) {
    if (context.options.has_window) discovery.start();
  }

  void announce_change() {
    supervisor.wake();
    discovery.wake();
    context.options.on_change();
  }

  SharedMembership joined(const PublicKey& key) const {
    SharedMembership project = context.projects.find(key);
    if (!project) fail("You are not in that project any more.");
    return project;
  }

  VolunteerView view() const {
    VolunteerView all{.preferences = context.settings.current(),
                      .settings_problem = context.settings.problem(),
                      .history_problem = context.history_problem,
                      .bytes_this_month = context.usage.bytes_in_month(local_time(unix_time()).day),
                      .identity = context.identity.public_key(),
                      .history_revision = context.history_revision,
                      .finished_projects = context.finished_projects.all(),
                      .kept_models = context.kept_models()};
    for (const SharedMembership& project : context.projects.all()) all.projects.push_back(project->view());
    supervisor.describe(all);
    discovery.describe(all);
    all.sharing = sharer.sentence();
    all.preferences.forget_ended_pause(unix_time());
    return all;
  }

  void join(const JoinedProject& project) {
    context.projects.join(project, [&] { supervisor.wake(); });
    announce_change();
  }

  VolunteerContext context;
  Sharer sharer{context};
  Supervisor supervisor{context, [this](bool allowed) { sharer.allow(allowed); }};
  ProjectEndings endings{context, [this] { return supervisor.may_transfer(); }};
  StatusPoller status_poller{context, [this] { return supervisor.may_use_network(); },
                             [this](Membership& project) {
                               if (context.options.has_window) endings.follow(project);
                             }};
  Discovery discovery{
      context,
      {[this] { return view(); },
       [this](const ListedProject& listed) { join({.invite = listed.invite, .name = listed.status.name}); },
       [this] { return supervisor.may_use_network(); }}};
};

Volunteer::Volunteer(VolunteerOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Volunteer::~Volunteer() = default;

VolunteerView Volunteer::view() const { return parts_->view(); }

void Volunteer::change_preferences(const std::function<void(Preferences&)>& change) {
  const auto apply = [&] {
    parts_->context.configure_network();
    parts_->announce_change();
  };
  try {
    parts_->context.settings.change(change);
  } catch (const Error&) {
    apply();
    throw;
  }
  apply();
}

void Volunteer::work_now_for(const PublicKey& project, bool wanted) {
  parts_->supervisor.work_now_for(project, wanted);
  parts_->context.options.on_change();
}

void Volunteer::work_now(bool wanted) {
  for (const SharedMembership& project : parts_->context.projects.all())
    work_now_for(project->key(), wanted && parts_->context.is_wanted(*project));
}

void Volunteer::lend_cpu_to(const PublicKey& project) {
  parts_->context.lend_cpu_to(project);
  parts_->announce_change();
}

void Volunteer::set_watched(bool watched) {
  if (parts_->context.watched.exchange(watched) != watched) parts_->supervisor.wake();
}

void Volunteer::set_hosting(bool hosting) {
  if (parts_->context.is_hosting.exchange(hosting) != hosting) parts_->context.wake_supervisor.notify();
}

void Volunteer::refresh_lists(ListRefresh which) { parts_->discovery.refresh_lists(which); }

ProjectPreview Volunteer::preview(const Invite& invite, const std::stop_token& stop) {
  const VolunteerContext& context = parts_->context;
  ProjectClient client(invite, context.transports, stop);
  ProjectPreview preview{client.status()};
  require_recent_client(preview.status.oldest_client);
  if (preview.status.invite_only) {
    // A former member needs no invite. Only a project that has met this volunteer is told who asks.
    if (std::ranges::count(context.history.project_names(), invite.project_key,
                           &std::pair<PublicKey, std::string>::first) > 0) {
      client.read_as(context.identity);
      preview.status = client.status();
    }
    if (preview.status.withheld && !invite.secret.empty()) client.check_invite();
  }
  try {
    preview.icon = client.icon(preview.status);
  } catch (const Error& error) {
    context.log(error.what());
  }
  return preview;
}

void Volunteer::join(const Invite& invite, bool donating, const std::string& name) {
  parts_->join({.invite = invite, .name = name, .donating = donating});
}

void Volunteer::join_practice(const Invite& invite, bool donating, const std::string& name) {
  parts_->join({.invite = invite, .name = name, .donating = donating, .practice = true});
}

void Volunteer::update_model(const PublicKey& project, const ModelRequest& request) {
  download_model(parts_->context, *parts_->joined(project), request);
}

void Volunteer::delete_model(const PublicKey& project) {
  std::error_code error;
  std::filesystem::remove_all(parts_->context.home.model_of(project), error);
  parts_->context.refresh_kept_models();
  if (!error) return;
  parts_->context.log(formatted("Could not delete a model. {}", error.message()));
  fail("Some of the model's files could not be deleted. Another program may be using them.");
}

void Volunteer::set_share(const PublicKey& project, bool donating, int64_t share) {
  if (share < 1 || share > 100) fail("A project's share is from 1 to 100, and {} is not.", share);
  parts_->joined(project)->change([&](JoinedProject& joined) {
    joined.donating = donating;
    joined.share = share;
  });
  parts_->announce_change();
}

void Volunteer::leave(const PublicKey& project) {
  // The membership must not be held while it is left.
  const bool is_practice = parts_->context.projects.find(project) && parts_->joined(project)->is_practice();
  parts_->context.projects.leave(project, [&] { parts_->supervisor.wake(); });
  if (is_practice) {
    parts_->context.finished_projects.remove(project);
    delete_model(project);
  }
  parts_->supervisor.work_now_for(project, false);
  parts_->context.announce_history_change();
  parts_->announce_change();
}

void Volunteer::try_again(const PublicKey& project) {
  parts_->joined(project)->clear_problems();
  parts_->announce_change();
}

void Volunteer::fetch_credit_report(const PublicKey& project, const std::stop_token& stop) {
  const SharedMembership membership = parts_->joined(project);
  ProjectClient client = membership->client(parts_->context.transports, stop);
  try {
    update_pending_credit(parts_->context, *membership, client);
  } catch (const Error& error) {
    parts_->context.log(formatted("Some credit is still pending. {}", error.what()));
  }
}

std::string Volunteer::why_not_admitted(const PublicKey& project) const {
  return parts_->joined(project)->why_not_admitted();
}

}  // namespace lullwork
