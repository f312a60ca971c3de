// The whole app: the volunteer, the hosted project, the window, the tray icon and the notifications.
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
  // It needs a QApplication, and returns before the volunteer has started.
  explicit Desktop(VolunteerOptions options, const Launch& launch = {});
  ~Desktop() override;

  VolunteerModel& model() { return model_; }
  HostModel& host() { return host_; }
  MainWindow& window() { return window_; }
  Tray& tray() { return tray_; }
  Notifier& notifier() { return notifier_; }
  // Does what a launch of the program asks for.
  void take(const Launch& launch);

 signals:
  // The trainers have ended and the units are handed back.
  void finished(int exit_status);

 private:
  void follow_model();
  void carry_out_launches();
  void explain_closing();
  void quit();
  void tell_of_interruption(const QString& why);

  // It outlives the volunteer, which may have units to hand back to it.
  HostModel host_;
  VolunteerModel model_;
  MainWindow window_;
  Tray tray_;
  Notifier notifier_;
  std::vector<Launch> launches_;
  bool failed_ = false;
  QTimer show_anyway_;
  QPointer<QWidget> quit_question_;
};

// Runs the app until it is quit, or hands the launch to the one that has this home. Returns the exit status.
int run_desktop(VolunteerOptions options, const Launch& launch);

}  // namespace lullwork
