// These cards show the progress of checking and creating a project, the data check's findings, and the plan.
#pragma once

#include "ui/model/host/project_wizard.h"
#include "ui/widgets/cards.h"
#include "ui/widgets/text_box.h"

namespace lullwork {

class PlanRow;

class ReviewCards : public QWidget {
  Q_OBJECT

 public:
  explicit ReviewCards(ProjectWizard& wizard);
  void refresh();

 private:
  void show_review(const ProjectReview& review);

  ProjectWizard& wizard_;
  ProjectWizard::Step step_ = ProjectWizard::Step::editing;

  Card* working_;
  Label* task_ = named(new Label({}, TextStyle::heading), "making_task");
  Label* stage_ = named(new Label({}, TextStyle::body, Tone::muted), "making_stage");
  QProgressBar* bar_ = make_bar("making_progress", tr("Progress"));

  QWidget* findings_;
  StatTile* kept_ = new StatTile("kept", tr("Records kept"));
  StatTile* dropped_ = new StatTile("dropped", tr("Dropped"));
  StatTile* tokens_ = new StatTile("data_tokens", tr("Size"));
  StatTile* passes_ = new StatTile("passes", tr("Passes over the data"));
  TextBox* report_ = named(new TextBox(), "data_report", tr("Report on the data"));
  KeyedWidgets<PlanRow> plan_{stack({}, 6)};
  Notice* warning_ = new Notice("start_warning");
  Notice* problem_ = new Notice("start_problem");
  Label* note_ = named(Label::paragraph({}, Tone::muted), "start_note");
};

}  // namespace lullwork
