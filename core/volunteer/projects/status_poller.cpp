#include "core/volunteer/projects/status_poller.h"

#include "core/volunteer/projects/verdicts.h"

namespace lullwork {
namespace {

// Ten thousand hidden windows must not keep a server busy.
constexpr double hidden_seconds = 600;
constexpr double pending_seconds = 120;
constexpr double watched_seconds = 10;
constexpr double eager_seconds = 1;
constexpr double save_seconds = 60;

}  // namespace

StatusPoller::StatusPoller(VolunteerContext& workshop, std::function<bool()> may_use_network)
    : workshop_(workshop),
      may_use_network_(std::move(may_use_network)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void StatusPoller::run(const std::stop_token& stop) {
  Stopwatch proxy_age;
  while (!stop.stop_requested()) {
    if (workshop_.usage.save()) workshop_.note_history_changed();
    if (proxy_age.seconds() > hidden_seconds) {
      workshop_.ask_system_for_proxy();
      proxy_age = {};
    }
    std::erase_if(sources_, [](const auto& entry) { return entry.second.project.expired(); });
    const std::string& only = workshop_.options.overrides.only_project;
    for (const SharedMembership& project : workshop_.projects.all()) {
      if (only.empty() || only == project->key()) sources_.try_emplace(project->key(), Source{project});
    }
    double wait = save_seconds;
    // One membership is held at a time, since leaving a project waits for its holders.
    for (auto& [key, source] : sources_) {
      const SharedMembership project = source.project.lock();
      if (!project || !may_use_network_()) continue;
      if (seconds_until_due(source, *project) <= 0) ask(source, *project, stop);
      wait = std::min(wait, seconds_until_due(source, *project));
    }
    workshop_.ask_for_news.wait(wait, stop);
  }
}

double StatusPoller::seconds_until_due(const Source& source, const Membership& project) const {
  if (!source.asked) return 0;
  const ProjectView view = project.view();
  const bool renamed =
      view.earned_tokens > 0 && view.unreachable.empty() && workshop_.settings.current().profile != source.introduced;
  const bool moved = view.earned_tokens != source.earned_tokens || view.pending_units != source.pending_units ||
                     view.joined.finished != source.finished;
  const bool invited = !view.joined.secret.empty() && view.problem.empty() && workshop_.is_wanted(project);
  double period = workshop_.watched ? watched_seconds : hidden_seconds;
  if (view.pending_units > 0 && view.unreachable.empty()) period = std::min(period, pending_seconds);
  if (invited) period = view.unreachable.empty() ? eager_seconds : watched_seconds;
  const bool stopped = view.joined.finished != source.finished || view.problem != source.problem;
  if (renamed || (moved && workshop_.watched) || (stopped && view.pending_units > 0)) period = eager_seconds;
  return period - source.asked->seconds();
}

void StatusPoller::ask(Source& source, Membership& project, const std::stop_token& stop) {
  const EitherStop either(stop, project.retired());
  const ProjectView before = project.view();
  source.earned_tokens = before.earned_tokens;
  source.pending_units = before.pending_units;
  source.finished = before.joined.finished;
  source.problem = before.problem;
  try {
    if (!source.client) source.client = std::make_unique<ProjectClient>(project.client(workshop_.transports));
    source.client->set_stop(either.token());
    const bool known = before.earned_tokens > 0 || before.pending_units > 0;
    if (known || workshop_.is_wanted(project)) source.client->read_as(workshop_.identity);
    project.note_status(source.client->status());
    catch_up_on_verdicts(workshop_, project, *source.client);
    // Somebody who only watches stays unknown to the project. An invite could expire before the PC is next idle.
    if (workshop_.is_wanted(project) && project.why_turned_away().empty())
      project.redeem_invite(*source.client, workshop_.identity);
    if (const Profile profile = workshop_.settings.current().profile; known && profile != source.introduced) {
      source.client->introduce(workshop_.identity, profile);
      source.introduced = profile;
    }
    project.note_leaderboard(source.client->leaderboard(known ? workshop_.identity.public_key() : ""));
  } catch (const std::exception& error) {
    project.note_unreachable(error.what());
  }
  source.asked.emplace();
  workshop_.look_again.ring();
  workshop_.options.on_change();
}

}  // namespace lullwork
