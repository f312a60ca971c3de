// This card says what is happening and why, and has the buttons that pause and resume.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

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
  VolunteerModel& model_;
  Badge* badge_ = new Badge(56);
  Label* headline_ = named(new Label({}, TextStyle::title), "headline");
  Label* sentence_ = named(Label::paragraph(), "sentence");
  QPushButton* pause_ = make_button("pause", {});
  QPushButton* join_ = make_button("find_project", tr("Join a project"), Emphasis::primary);
  QPushButton* start_now_ = make_button("start_now", tr("Start now"), Emphasis::quiet);
  QPushButton* hour_ = make_button("pause_hour", tr("Pause for an hour"), Emphasis::quiet);
  QPushButton* open_ended_ = make_button("pause_until_resumed", tr("Pause until resumed"), Emphasis::quiet);
  QPushButton* finish_ = make_button("finish_and_stop", tr("Finish this unit and stop"), Emphasis::quiet);
  Notice* started_ = new Notice("started_projects", tr("Wait until I am away"));
  QWidget* choices_ = nullptr;
};

}  // namespace lullwork
