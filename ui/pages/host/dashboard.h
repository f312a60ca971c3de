// The dashboard shows the open project's state and progress, above one section of cards at a time.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class AboutCard;
class InvitesCard;
class LearningCards;
class MetricsCard;
class ModelCards;
class ReachCard;
class VolunteersCard;

class Dashboard : public QWidget {
  Q_OBJECT

 public:
  Dashboard(VolunteerModel& model, HostModel& host, const SegmentedControl& sections);
  void refresh();

 private:
  void show_state(const HostView& hosted);
  void show_problems(const HostView& hosted);
  void start_or_stop();
  void show_next_step(const HostView& hosted);
  void take_next_step();

  VolunteerModel& model_;
  HostModel& host_;
  const SegmentedControl& sections_;
  ReachCard* reach_;
  LearningCards* learning_;
  MetricsCard* metrics_;
  InvitesCard* invites_;
  VolunteersCard* volunteers_;
  AboutCard* about_;
  ModelCards* model_cards_;
  std::vector<QWidget*> section_boxes_;

  Badge* badge_ = new Badge(48);
  Label* name_ = named(new Label({}, TextStyle::figure), "hosted_name");
  Label* state_ = named(Label::paragraph({}, Tone::muted), "hosted_state");
  QPushButton* pause_ = make_button("pause_project", tr("Pause"));
  QPushButton* serve_ = make_button("serve", tr("Start hosting"));
  QPushButton* next_step_ = make_button("next_step", {}, Emphasis::primary);
  QProgressBar* bar_ = make_bar("hosted_progress", tr("The project's progress"));
  StatTile* rounds_ = new StatTile("hosted_rounds", tr("Rounds done"));
  StatTile* tokens_ = new StatTile("hosted_tokens", tr("Text trained"));
  StatTile* volunteer_count_ = new StatTile("hosted_volunteers", tr("Volunteers"));
  StatTile* traffic_ = new StatTile("hosted_traffic", tr("Internet traffic"));
  Notice* self_pause_ = new Notice("project_problem");
  QPushButton* roll_back_ = make_button("roll_back", tr("Go back"), Emphasis::primary);
  Notice* tokenizer_note_ = new Notice("tokenizer_note", tr("Dismiss"));
  Notice* failures_ = new Notice("failed_units");
  Notice* problem_ = new Notice("steering_problem");
};

}  // namespace lullwork
