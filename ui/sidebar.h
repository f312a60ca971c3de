// The column at the window's side: its pages, the volunteer's state, and Quit.
#pragma once

#include "ui/widgets/cards.h"

class QButtonGroup;

namespace lullwork {

class Sidebar : public QWidget {
  Q_OBJECT

 public:
  Sidebar();
  void add_page(const QString& name, const QString& title, const QString& icon);
  void mark_page(const QString& name);
  void show_view(const VolunteerView& view);

 signals:
  void page_wanted(const QString& name);
  void quit_wanted();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QButtonGroup* group_;
  QBoxLayout* pages_ = stack({}, 2);
  Emblem* mood_ = new Emblem(28);
  Label* state_ = named(new Label({}, Type::caption, Tone::muted), "sidebar_state");
  QPushButton* quit_;
};

}  // namespace lullwork
