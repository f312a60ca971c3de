// How a project's model is doing: its loss curve, what it writes now, and any experts.
#pragma once

#include "ui/widgets/cards.h"

class QPlainTextEdit;

namespace lullwork {

class LossPlot;
class MembersCard;

class LearningCards : public QWidget {
  Q_OBJECT

 public:
  LearningCards();
  void show_view(const VolunteerView& view);
  void show_hosted(const ProjectStatus& status);

 signals:
  void other_project_chosen();

 private:
  const ProjectView& choose_project(const VolunteerView& view);
  void show_project(const ProjectView& project);

  // Until the user chooses, it follows the work.
  bool chosen_by_user_ = false;
  Label* name_ = named(new Label({}, Type::heading), "learning_name");
  QComboBox* choice_ = make_choice("learning_project", tr("Project to show"));
  Label* facts_ = named(new Label({}, Type::body, Tone::muted), "learning_facts");
  LossPlot* plot_;
  Label* legend_ = new Label(tr("Loss by round: lower is better. Dots mark your rounds."), Type::caption, Tone::muted);
  EmptyState* no_curve_ = new EmptyState("no_curve", "statistics");
  QPlainTextEdit* sample_;
  MembersCard* members_;
  EmptyState* no_sample_ = new EmptyState("no_sample", "moon");
  std::string shown_sample_;
};

}  // namespace lullwork
