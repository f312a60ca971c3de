// This card says what is happening and why, counts down a wait, and has the pause control.
#pragma once

#include "ui/pages/overview/pause_button.h"

namespace lullwork {

class StatusCard : public Card {
  Q_OBJECT

 public:
  explicit StatusCard(VolunteerModel& model);
  void refresh();

 signals:
  void project_wanted();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void show_countdown();

  VolunteerModel& model_;
  Badge* badge_ = new Badge(56);
  Label* headline_ = named(Label::paragraph({}, Tone::normal, TextStyle::title), "headline");
  Label* sentence_ = named(Label::paragraph(), "sentence");
  PauseButton* pause_;
  QPushButton* join_ = make_button("find_project", tr("Find a project"), Emphasis::primary);
  QPushButton* start_now_ = make_button("start_now", tr("Start now"));
  QPushButton* details_button_ = make_button("status_details", tr("Details"), Emphasis::quiet);
  Label* details_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "status_cause");
  Notice* started_ = new Notice("started_projects", tr("Wait until I am away"));
  QTimer second_;
};

}  // namespace lullwork
