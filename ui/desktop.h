// A Desktop is the whole app: the volunteer, the hosted project, the window, the tray icon and the notifications.
#pragma once

#include <QPointer>

#include "ui/main_window.h"
#include "ui/model/host/host_model.h"
#include "ui/model/notifier.h"
#include "ui/single_instance.h"
#include "ui/tray.h"

namespace lullwork {

class Desktop : public QObject {
  Q_OBJECT

 public:
  // A QApplication must exist. The constructor returns before the volunteer has started.
  explicit Desktop(VolunteerOptions options, const LaunchRequest& launch = {});
  ~Desktop() override;

  VolunteerModel& model() { return model_; }
  HostModel& host() { return host_; }
  MainWindow& window() { return window_; }
  Tray& tray() { return tray_; }
  Notifier& notifier() { return notifier_; }
  // Carries out a launch request, as soon as the volunteer is running.
  void handle_launch(const LaunchRequest& launch);

 signals:
  // This is emitted once the trainers have ended and their units have been handed back.
  void finished(int exit_status);

 private:
  void on_model_changed();
  void handle_pending_launches();
  void stay_awake_if_hosting();
  void explain_closing();
  void quit();
  void report_hosting_stopped(const QString& why);

  // The host outlives the volunteer, which may have units to hand back to the hosted project.
  HostModel host_;
  VolunteerModel model_;
  MainWindow window_;
  Tray tray_;
  Notifier notifier_;
  std::vector<LaunchRequest> launches_;
  bool failed_ = false;
  QTimer show_anyway_;
  bool hosts_training_ = false;
  // This runs after the hosted project has finished, while its volunteers fetch the model.
  QTimer hosting_farewell_;
  QPointer<QWidget> quit_question_;
};

// Runs the app until the user quits, and returns the exit status. If an app is already running with the same home, this
// only forwards the launch request to it.
int run_desktop(VolunteerOptions options, const LaunchRequest& launch);

}  // namespace lullwork
