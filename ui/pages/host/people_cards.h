// These cards manage the hosted project's invites and its volunteers.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class InviteRow;
class VolunteerRow;

class InvitesCard : public Card {
  Q_OBJECT

 public:
  InvitesCard(VolunteerModel& model, HostModel& host);
  void refresh();

 private:
  void create();

  HostModel& host_;
  QCheckBox* invite_only_ = make_switch("invite_only", {});
  QLineEdit* label_ = make_field("invite_label", tr("Label"), tr("Only you see this"));
  QDoubleSpinBox* days_ =
      make_number("invite_days", tr("Valid for (days)"), max_invite_seconds / 86400.0, tr("No limit"));
  QDoubleSpinBox* uses_ = make_number("invite_uses", tr("Volunteer limit"), max_invite_uses, tr("No limit"));
  Notice* problem_ = new Notice("invites_problem");
  Notice* still_open_ = new Notice("still_open");
  QLineEdit* link_ = make_field("new_link", tr("The new invite"));
  QWidget* link_box_ = nullptr;
  KeyedWidgets<InviteRow> rows_{stack({}, 6)};
  Label* unlisted_ = Label::paragraph({}, Tone::muted, TextStyle::caption);
};

class VolunteersCard : public Card {
  Q_OBJECT

 public:
  explicit VolunteersCard(HostModel& host);
  void refresh();

 private:
  HostModel& host_;
  QLineEdit* search_ = make_field("find_volunteer", tr("Find a volunteer"), tr("Search by name, team or ID"));
  Notice* problem_ = new Notice("volunteers_problem");
  KeyedWidgets<VolunteerRow> rows_{stack({}, 6)};
  Label* unlisted_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "volunteers_listed");
  EmptyState* empty_ = new EmptyState("no_volunteers", "statistics");
};

}  // namespace lullwork
