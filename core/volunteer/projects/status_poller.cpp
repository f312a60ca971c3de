#include "core/volunteer/projects/status_poller.h"

#include <utility>

#include "core/volunteer/projects/pending_credit.h"

namespace lullwork {
namespace {

// These are the intervals between two requests. Ten thousand hidden windows must not keep a server busy.
constexpr double hidden_seconds = 600;
constexpr double pending_seconds = 120;
constexpr double watched_seconds = 10;
constexpr double eager_seconds = 1;
constexpr double save_seconds = 60;

}  // namespace

StatusPoller::StatusPoller(VolunteerContext& volunteer, std::function<bool()> may_use_network,
                           std::function<void(Membership&)> after_asking)
    : volunteer_(volunteer),
      may_use_network_(std::move(may_use_network)),
      after_asking_(std::move(after_asking)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void StatusPoller::run(const std::stop_token& stop) {
  Stopwatch proxy_age;
  while (!stop.stop_requested()) {
    if (volunteer_.usage.save()) volunteer_.announce_history_change();
    if (proxy_age.seconds() > hidden_seconds) {
      volunteer_.ask_system_for_proxy();
      proxy_age = {};
    }
    std::erase_if(projects_, [](const auto& entry) { return entry.second.project.expired(); });
    for (const SharedMembership& project : volunteer_.projects.all()) {
      if (volunteer_.options.overrides.allows_project(project->key()))
        projects_.try_emplace(project->key(), PolledProject{project});
    }
    double wait = save_seconds;
    // One membership is held at a time, since leaving a project waits for its holders.
    for (auto& [key, polled] : projects_) {
      const SharedMembership project = polled.project.lock();
      if (!project || !may_use_network_()) continue;
      if (seconds_until_due(polled, *project) <= 0) ask(polled, *project, stop);
      wait = std::min(wait, seconds_until_due(polled, *project));
    }
    volunteer_.wake_status_poller.wait(wait, stop);
  }
}

double StatusPoller::seconds_until_due(const PolledProject& polled, const Membership& project) const {
  if (!polled.asked) return 0;
  const ProjectView view = project.view();
  const bool renamed = view.earned_tokens > 0 && view.unreachable.empty() &&
                       volunteer_.settings.current().profile != polled.sent_profile;
  const bool moved = view.earned_tokens != polled.earned_tokens || view.pending_units != polled.pending_units ||
                     view.joined.finished != polled.finished;
  const bool invited = !view.joined.secret.empty() && view.problem.empty() && volunteer_.is_wanted(project);
  double period = volunteer_.watched ? watched_seconds : hidden_seconds;
  if (view.pending_units > 0 && view.unreachable.empty()) period = std::min(period, pending_seconds);
  if (view.joined.finished && project.awaits_model_copy) period = std::min(period, pending_seconds);
  if (invited) period = view.unreachable.empty() ? eager_seconds : watched_seconds;
  const bool stopped = view.joined.finished != polled.finished || view.problem != polled.problem;
  if (renamed || (moved && volunteer_.watched) || (stopped && view.pending_units > 0)) period = eager_seconds;
  // The owner may stop the server soon after the end, so the final status and the model are fetched at once.
  if (volunteer_.options.has_window && view.joined.finished && moved) period = 0;
  return period - polled.asked->seconds();
}

// A project without its icon is not offline, so a failure here is ignored.
void StatusPoller::fetch_icon_if_new(PolledProject& polled, Membership& project) {
  const ProjectStatus status = project.view().status.value_or(ProjectStatus());
  if (std::exchange(polled.icon, status.about.icon) == status.about.icon) return;
  try {
    project.record_icon(polled.client->icon(status));
  } catch (const Error&) {
    project.record_icon("");
  }
}

void StatusPoller::ask(PolledProject& polled, Membership& project, const std::stop_token& stop) {
  const CombinedStop either(stop, project.retired());
  const ProjectView before = project.view();
  polled.earned_tokens = before.earned_tokens;
  polled.pending_units = before.pending_units;
  polled.finished = before.joined.finished;
  polled.problem = before.problem;
  try {
    if (!polled.client) polled.client = std::make_unique<ProjectClient>(project.client(volunteer_.transports));
    polled.client->set_stop(either.token());
    const bool known = before.earned_tokens > 0 || before.pending_units > 0;
    if (known || volunteer_.is_wanted(project)) polled.client->read_as(volunteer_.identity);
    project.record_status(polled.client->status());
    update_pending_credit(volunteer_, project, *polled.client);
    // Somebody who only watches stays unknown to the project. An invite is redeemed here, since it could expire before
    // the PC is next idle.
    if (volunteer_.is_wanted(project) && project.why_not_admitted().empty())
      project.redeem_invite(*polled.client, volunteer_.identity);
    if (const Profile profile = volunteer_.settings.current().profile; known && profile != polled.sent_profile) {
      polled.client->send_profile(volunteer_.identity, profile);
      polled.sent_profile = profile;
    }
    project.record_leaderboard(polled.client->leaderboard(known ? volunteer_.identity.public_key() : PublicKey()));
    if (volunteer_.options.has_window) fetch_icon_if_new(polled, project);
  } catch (const std::exception& error) {
    project.record_unreachable(error.what());
  }
  after_asking_(project);
  polled.asked.emplace();
  volunteer_.wake_supervisor.notify();
  volunteer_.options.on_change();
}

}  // namespace lullwork
