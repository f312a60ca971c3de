// This card lists the models within a project: its experts with their keywords, or the winner of a merge search beside
// the models that it was compared with.
#pragma once

#include "ui/widgets/cards.h"

namespace lullwork {

class SubmodelRow;

class SubmodelsCard : public Card {
  Q_OBJECT

 public:
  SubmodelsCard();
  // The card hides itself if the project has no such models.
  void show_status(const ProjectStatus& status);

 private:
  void show_experts();
  void show_contenders(const ProjectStatus& status);

  std::vector<ExpertStatus> experts_;
  Label* title_ = named(new Label({}, TextStyle::heading), "members_title");
  Label* note_ = named(Label::paragraph({}, Tone::muted), "members_note");
  QComboBox* page_ = make_choice("experts_page", tr("Experts to show"));
  KeyedWidgets<SubmodelRow> rows_{stack({}, 2)};
};

}  // namespace lullwork
