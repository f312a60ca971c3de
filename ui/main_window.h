// The main window holds a sidebar, one page at a time, and a toast that reports what has just happened.
#pragma once

#include "ui/model/away_tracker.h"
#include "ui/pages/catalogue.h"

namespace lullwork {

class Sidebar;

class MainWindow : public QWidget {
  Q_OBJECT

 public:
  MainWindow(VolunteerModel& model, HostModel& host);
  // The pages end first, because they use the members.
  ~MainWindow() override;

  // Shows a page. While the welcome page or a failure to start fills the window, the request waits.
  void go_to(PageId page);
  void open_invite(const QString& text);
  void bring_to_front();

 signals:
  // The user has closed the window. The volunteer keeps running.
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
  void show_page(PageId id);
  void show_toast(const QString& text, Tone tone);

  VolunteerModel& model_;
  AwayTracker away_;
  std::vector<PageEntry> catalogue_;
  std::map<PageId, Page*> pages_;
  Page* current_page_ = nullptr;
  PageId wanted_ = PageId::overview;
  QString invite_;
  Sidebar* sidebar_;
  QBoxLayout* content_ = stack({}, 0);
  Notice* toast_ = new Notice("toast", tr("Dismiss"));
  QWidget* toast_box_;
  QTimer toast_timer_;
};

}  // namespace lullwork
