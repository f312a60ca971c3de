// The tray icon shows the volunteer's state, and its menu pauses and resumes the work.
#pragma once

#include <QMenu>
#include <QSystemTrayIcon>

#include "ui/model/volunteer_model.h"
#include "ui/model/wording.h"

namespace lullwork {

class Tray : public QObject {
  Q_OBJECT

 public:
  explicit Tray(VolunteerModel& model);
  const QSystemTrayIcon& icon() const { return icon_; }
  void hide() { icon_.hide(); }
  void notify(const QString& title, const QString& text);

 signals:
  void window_wanted();
  void quit_wanted();

 private:
  QAction* add(const QString& name, const QString& text, const std::function<void()>& action);
  void refresh();

  VolunteerModel& model_;
  QMenu menu_;
  QSystemTrayIcon icon_;
  std::optional<StatusLevel> level_;
  QAction* state_ = nullptr;
  QAction* start_now_ = nullptr;
  QAction* end_now_ = nullptr;
  QAction* resume_ = nullptr;
  QAction* finish_ = nullptr;
};

}  // namespace lullwork
