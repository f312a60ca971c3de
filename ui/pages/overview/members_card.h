// The models within a project: its experts with their clusters' words, or a search's winner beside its rivals.
#pragma once

#include "ui/widgets/cards.h"

namespace lullwork {

class MemberRow;

class MembersCard : public Card {
  Q_OBJECT

 public:
  MembersCard();
  // It is hidden while the project has neither.
  void show_status(const ProjectStatus& status);

 private:
  void show_experts();
  void show_contenders(const ProjectStatus& status);

  std::vector<ExpertStatus> experts_;
  Label* title_ = named(new Label({}, Type::heading), "members_title");
  Label* note_ = named(Label::paragraph({}, Tone::muted), "members_note");
  QComboBox* page_ = make_choice("experts_page", tr("Experts to show"));
  KeyedWidgets<MemberRow> rows_{stack({}, 2)};
};

}  // namespace lullwork
