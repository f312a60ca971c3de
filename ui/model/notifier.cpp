#include "ui/model/notifier.h"

#include "core/volunteer/history/statistics.h"
#include "ui/model/wording.h"

namespace lullwork {

Notifier::Notifier(VolunteerModel& model) : model_(model) {
  connect(&model, &VolunteerModel::changed, this, [this] {
    if (!model_.running()) return;
    look_at_projects();
    look_at_milestones();
    deliver();
  });
}

void Notifier::look_at_projects() {
  for (const ProjectView& project : model_.view().projects) {
    const Seen now = {project.joined.finished, !project.problem.empty()};
    Seen& before = projects_.try_emplace(project.joined.invite.project_key, Seen{now.finished}).first->second;
    const QString name = shortened(Wording::name_of(project), 60);
    if (now.finished && !before.finished) {
      waiting_[tr("%1 has finished").arg(name)] =
          project.earned_tokens > 0 ? tr("Thank you for %1 tokens.").arg(Wording::number(project.earned_tokens))
                                    : QString();
    }
    if (now.stopped && !before.stopped)
      waiting_[tr("Work on %1 has stopped").arg(name)] = shortened(shown(project.problem), 200);
    before = now;
  }
}

void Notifier::look_at_milestones() {
  if (reading_ || revision_ == model_.view().history_revision) return;
  revision_ = model_.view().history_revision;
  reading_ = true;
  const auto compare = [this](const std::vector<Milestone>& all) {
    reading_ = false;
    std::set<std::string> reached = milestones_.value_or(std::set<std::string>());
    for (const Milestone& each : all) {
      if (!each.day.empty() && reached.insert(each.title).second && milestones_)
        waiting_[tr("Milestone reached")] = shown(each.title);
    }
    milestones_ = reached;
    look_at_milestones();
    deliver();
  };
  // The Statistics page explains a history that cannot be read.
  model_.read_history(
      this, [](const History& history) { return milestones(history.days()); }, compare,
      [this](const QString& /*cause*/) { reading_ = false; });
}

void Notifier::deliver() {
  if (!model_.view().preferences.notifications) waiting_.clear();
  if (model_.view().game_running) return;
  for (const auto& [title, text] : std::exchange(waiting_, {})) emit news(title, text);
}

}  // namespace lullwork
