// This card shows the user's project lists, and adds and removes them.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ListRow;

class ListsCard : public Card {
  Q_OBJECT

 public:
  explicit ListsCard(VolunteerModel& model);
  void refresh();

 private:
  void add_list();

  VolunteerModel& model_;
  KeyedWidgets<ListRow> rows_{stack({}, 8)};
  QLineEdit* address_ =
      make_field("list_address", tr("The address of a project list"), tr("Paste the address of a community's list"));
  Notice* problem_ = new Notice("list_address_problem");
};

}  // namespace lullwork
