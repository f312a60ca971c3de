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
  void show_plan(const ProjectPlan& plan);
  void show_tips(const ProjectReview& review);

  ProjectWizard& wizard_;
  ProjectWizard::Step step_ = ProjectWizard::Step::editing;

  Card* working_;
  Label* task_ = named(new Label({}, TextStyle::heading), "making_task");
  Label* stage_ = named(new Label({}, TextStyle::body, Tone::muted), "making_stage");
  QProgressBar* bar_ = make_bar("making_progress", tr("Progress"));

  QWidget* findings_;
  StatTile* kept_ = new StatTile("kept", tr("Texts or examples"));
  StatTile* dropped_ = new StatTile("dropped", tr("Left out"));
  StatTile* tokens_ = new StatTile("data_tokens", tr("Amount of text"));
  StatTile* passes_ = new StatTile("passes", tr("Times it is read"));
  StatTile* model_ = new StatTile("plan_model", tr("Model size"));
  StatTile* duration_ = new StatTile("plan_duration", tr("Time"));
  StatTile* crowd_ = new StatTile("plan_crowd", tr("Volunteers at once"));
  StatTile* rounds_ = new StatTile("plan_rounds", tr("Rounds"));
  StatTile* their_memory_ = new StatTile("their_memory", tr("GPU memory"));
  StatTile* their_disk_ = new StatTile("their_disk", tr("Disk space"));
  StatTile* their_traffic_ = new StatTile("their_traffic", tr("Internet traffic"));
  StatTile* own_memory_ = new StatTile("own_memory", tr("Memory"));
  StatTile* own_disk_ = new StatTile("own_disk", tr("Disk space"));
  StatTile* own_traffic_ = new StatTile("own_traffic", tr("Internet traffic"));
  Notice* tips_ = new Notice("plan_tips");
  TextBox* report_ = named(new TextBox(), "data_report", tr("Report on the data"));
  KeyedWidgets<PlanRow> plan_{stack({}, 6)};
  Notice* warning_ = new Notice("start_warning");
  Notice* problem_ = new Notice("start_problem");
  Label* note_ = named(Label::paragraph({}, Tone::muted), "start_note");
};

}  // namespace lullwork
