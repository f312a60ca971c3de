// What the check of the data found and what the project will take, and the progress of checking and making it.
#pragma once

#include "ui/model/host/project_maker.h"
#include "ui/widgets/cards.h"
#include "ui/widgets/text_box.h"

namespace lullwork {

class PlanRow;

class ReviewCards : public QWidget {
  Q_OBJECT

 public:
  explicit ReviewCards(ProjectMaker& maker);
  void refresh();

 private:
  void show_review(const Review& review);

  ProjectMaker& maker_;
  ProjectMaker::Step step_ = ProjectMaker::Step::editing;

  Card* working_;
  Label* task_ = named(new Label({}, Type::heading), "making_task");
  Label* stage_ = named(new Label({}, Type::body, Tone::muted), "making_stage");
  QProgressBar* bar_ = make_bar("making_progress", tr("Progress"));

  QWidget* findings_;
  Figure* kept_ = new Figure("kept", tr("Records kept"));
  Figure* dropped_ = new Figure("dropped", tr("Dropped"));
  Figure* tokens_ = new Figure("data_tokens", tr("Size"));
  Figure* passes_ = new Figure("passes", tr("Passes over it"));
  TextBox* report_ = named(new TextBox(), "data_report", tr("The check of the data"));
  KeyedWidgets<PlanRow> plan_{stack({}, 6)};
  Notice* warning_ = new Notice("start_warning");
  Notice* problem_ = new Notice("start_problem");
  Label* note_ = named(Label::paragraph({}, Tone::muted), "start_note");
};

}  // namespace lullwork
