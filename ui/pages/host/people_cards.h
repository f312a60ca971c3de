// Who may join the hosted project, and who has.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/pages/host/fields.h"

namespace lullwork {

class InviteRow;
class PersonRow;

class InvitesCard : public Card {
  Q_OBJECT

 public:
  InvitesCard(VolunteerModel& model, HostModel& host);
  void refresh();

 private:
  void create();

  HostModel& host_;
  QCheckBox* invite_only_ = make_switch("invite_only", {});
  QLineEdit* label_ = make_field("invite_label", tr("Label"), tr("For you alone"));
  QDoubleSpinBox* days_ = make_number("invite_days", tr("Days"), max_invite_seconds / 86400.0, tr("No limit"));
  QDoubleSpinBox* uses_ = make_number("invite_uses", tr("Volunteers"), max_invite_uses, tr("No limit"));
  Notice* problem_ = new Notice("invites_problem");
  Notice* still_open_ = new Notice("still_open");
  QLineEdit* link_ = make_field("new_link", tr("The new invite"));
  QWidget* link_box_ = nullptr;
  KeyedWidgets<InviteRow> rows_{stack({}, 6)};
  Label* unlisted_ = Label::paragraph({}, Tone::muted, Type::caption);
};

class VolunteersCard : public Card {
  Q_OBJECT

 public:
  explicit VolunteersCard(HostModel& host);
  void refresh();

 private:
  HostModel& host_;
  QLineEdit* search_ = make_field("find_volunteer", tr("Find a volunteer"), tr("Find a name, team or key"));
  Notice* problem_ = new Notice("volunteers_problem");
  KeyedWidgets<PersonRow> rows_{stack({}, 6)};
  Label* unlisted_ = named(Label::paragraph({}, Tone::muted, Type::caption), "volunteers_listed");
  EmptyState* empty_ = new EmptyState("no_volunteers", "statistics");
};

}  // namespace lullwork
