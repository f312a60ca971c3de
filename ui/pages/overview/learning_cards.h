// These cards show how a project's model is doing: its loss curve, a sample of its text, and any experts.
#pragma once

#include "ui/widgets/cards.h"

class QPlainTextEdit;

namespace lullwork {

class LossPlot;
class SubmodelsCard;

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
  void show_project(const ProjectView& project, const VolunteerView& view);

  // Until the user chooses a project, the cards show one that is being trained.
  bool chosen_by_user_ = false;
  Label* name_ = named(new Label({}, TextStyle::heading), "learning_name");
  QComboBox* choice_ = make_choice("learning_project", tr("Project to show"));
  Label* facts_ = named(Label::paragraph({}, Tone::muted), "learning_facts");
  LossPlot* plot_;
  Label* legend_ = Label::paragraph({}, Tone::muted, TextStyle::caption);
  Notice* news_ = new Notice("project_news");
  Label* sample_note_ =
      named(Label::paragraph(tr("A new model writes nonsense at first. Words and sentences come with the rounds."),
                             Tone::muted, TextStyle::caption),
            "sample_note");
  EmptyState* no_curve_ = new EmptyState("no_curve", "statistics");
  QPlainTextEdit* sample_;
  SubmodelsCard* submodels_;
  EmptyState* no_sample_ = new EmptyState("no_sample", "moon");
  std::string shown_sample_;
};

}  // namespace lullwork
