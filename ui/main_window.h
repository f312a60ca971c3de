// The window: a sidebar, one page at a time, and a line for what has just happened.
#pragma once

#include "ui/pages/catalogue.h"

namespace lullwork {

class Sidebar;

class MainWindow : public QWidget {
  Q_OBJECT

 public:
  MainWindow(VolunteerModel& model, HostModel& host);

  // By its name in the catalogue. It waits its turn while the welcome, or a failure to start, fills the window.
  void go_to(const QString& page);
  void open_invite(const QString& text);
  void bring_to_front();

 signals:
  // The window alone: the volunteer goes on.
  void dismissed();
  void quit_wanted();

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  bool focusNextPrevChild(bool next) override;

 private:
  void add_shortcuts();
  void refresh();
  void show_page(const QString& name);
  void remark(const QString& text, Tone tone);

  VolunteerModel& model_;
  std::vector<PageEntry> catalogue_;
  std::map<QString, Page*> pages_;
  Page* shown_ = nullptr;
  QString wanted_ = "overview";
  QString invite_;
  Sidebar* sidebar_;
  QBoxLayout* content_ = stack({}, 0);
  Notice* remark_ = new Notice("remark", tr("Dismiss"));
  QWidget* remark_box_;
  QTimer remark_life_;
};

}  // namespace lullwork
