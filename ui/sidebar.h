// The sidebar lists the pages, shows the volunteer's state, and has the Quit button.
#pragma once

#include "ui/pages/page.h"

class QButtonGroup;

namespace lullwork {

class Sidebar : public QWidget {
  Q_OBJECT

 public:
  Sidebar();
  void add_page(PageId page, const QString& title, const QString& icon);
  void mark_page(PageId page);
  void show_view(const VolunteerView& view);

 signals:
  void page_wanted(PageId page);
  void quit_wanted();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QButtonGroup* group_;
  QBoxLayout* pages_ = stack({}, 2);
  Badge* badge_ = new Badge(28);
  Label* state_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "sidebar_state");
  QPushButton* quit_;
};

}  // namespace lullwork
