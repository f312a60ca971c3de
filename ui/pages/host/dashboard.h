// The open project: its state and progress, over one section of cards at a time.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/pages/host/fields.h"

namespace lullwork {

class InvitesCard;
class LearningCards;
class ModelCards;
class ReachCard;
class VolunteersCard;

class Dashboard : public QWidget {
  Q_OBJECT

 public:
  Dashboard(VolunteerModel& model, HostModel& host, const OptionRow& sections);
  void refresh();

 private:
  void show_state(const HostView& hosted);
  void show_problems(const HostView& hosted);
  void start_or_stop();

  HostModel& host_;
  const OptionRow& sections_;
  ReachCard* reach_;
  LearningCards* learning_;
  InvitesCard* invites_;
  VolunteersCard* volunteers_;
  ModelCards* model_cards_;
  std::vector<QWidget*> section_boxes_;

  Emblem* emblem_ = new Emblem(48);
  Label* name_ = named(new Label({}, Type::figure), "hosted_name");
  Label* state_ = named(Label::paragraph({}, Tone::muted), "hosted_state");
  QPushButton* pause_ = make_button("pause_project", tr("Pause"));
  QPushButton* serve_ = make_button("serve", tr("Start hosting"));
  QProgressBar* bar_ = make_bar("hosted_progress", tr("The project's progress"));
  Figure* rounds_ = new Figure("hosted_rounds", tr("Rounds"));
  Figure* tokens_ = new Figure("hosted_tokens", tr("Tokens"));
  Figure* crowd_ = new Figure("hosted_volunteers", tr("Volunteers"));
  Figure* traffic_ = new Figure("hosted_traffic", tr("Traffic"));
  Notice* self_pause_ = new Notice("project_problem");
  QPushButton* roll_back_ = make_button("roll_back", tr("Go back"), Emphasis::primary);
  Notice* failures_ = new Notice("failed_units");
  Notice* problem_ = new Notice("steering_problem");
};

}  // namespace lullwork
