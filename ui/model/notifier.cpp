#include "ui/model/notifier.h"

#include "core/base/clock.h"
#include "core/volunteer/history/statistics.h"
#include "ui/model/conditions.h"

namespace lullwork {

Notifier::Notifier(VolunteerModel& model) : model_(model) {
  connect(&model, &VolunteerModel::changed, this, [this] {
    if (!model_.running()) return;
    check_projects();
    check_milestones();
    check_version();
    deliver();
  });
}

void Notifier::check_version() {
  const std::string& version = model_.view().newer_version;
  if (!version.empty() && std::exchange(announced_version_, version) != version)
    waiting_[tr("Lullwork %1 is out").arg(display_text(version))] =
        tr("The Overview has the link to its download page.");
}

void Notifier::check_projects() {
  for (const ProjectView& project : model_.view().projects) {
    const Seen now = {project.joined.finished, !project.problem.empty()};
    Seen& before = projects_.try_emplace(project.joined.invite.project_key, Seen{now.finished}).first->second;
    const QString name = elided(Wording::name_of(project), 60);
    if (now.finished && !before.finished) {
      waiting_[tr("%1 has finished").arg(name)] =
          project.earned_tokens > 0
              ? tr("Thank you! You trained it on %1 tokens of text.").arg(Wording::number(project.earned_tokens))
              : QString();
    }
    if (now.stopped && !before.stopped)
      waiting_[tr("Work on %1 has stopped").arg(name)] = elided(problem_of(project).summary, 200);
    before = now;
  }
}

void Notifier::check_milestones() {
  if (reading_ || revision_ == model_.view().history_revision) return;
  revision_ = model_.view().history_revision;
  reading_ = true;
  const auto compare = [this](const std::vector<Milestone>& all) {
    reading_ = false;
    std::set<std::string> reached = milestones_.value_or(std::set<std::string>());
    for (const Milestone& each : all) {
      if (!each.day.empty() && reached.insert(each.title).second && milestones_)
        waiting_[tr("Milestone reached")] = display_text(each.title);
    }
    milestones_ = reached;
    check_milestones();
    deliver();
  };
  // A failure is ignored here, because the Statistics page explains a history that cannot be read.
  model_.read_history(
      this, [](const History& history) { return milestones(history.days(), local_time(unix_time()).day); }, compare,
      [this](const QString& /*cause*/) { reading_ = false; });
}

void Notifier::deliver() {
  if (!model_.view().preferences.notifications) waiting_.clear();
  if (model_.view().game_running) return;
  for (const auto& [title, text] : std::exchange(waiting_, {})) emit notification_ready(title, text);
}

}  // namespace lullwork
