// This is the one control that pauses and resumes. Its arrow offers the other kinds of pause.
#pragma once

#include <QMenu>

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class PauseButton : public QWidget {
  Q_OBJECT

 public:
  explicit PauseButton(VolunteerModel& model);
  void refresh(Emphasis emphasis);

 private:
  QAction* add_choice(const QString& name, const QString& text, Pause kind);

  VolunteerModel& model_;
  QPushButton* pause_ = make_button("pause", {}, Emphasis::primary);
  QPushButton* arrow_;
  QMenu* menu_ = named(new QMenu(this), "pause_menu");
  QAction* hour_;
  QAction* open_ended_;
  QAction* after_unit_;
};

}  // namespace lullwork
