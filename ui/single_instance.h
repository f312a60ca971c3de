// SingleInstance allows one running app for each home. A second launch forwards its request to the first, and exits.
#pragma once

#include <QLocalServer>
#include <QLockFile>

#include "core/base/files/files.h"

namespace lullwork {

struct LaunchRequest {
  // This is an invite link, or a message that holds one. It may be empty.
  QString link;
  // If true, the app joins the link at once and skips the welcome page.
  bool start = false;
  // If true, the app shows no window.
  bool hidden = false;
};

class SingleInstance : public QObject {
  Q_OBJECT

 public:
  explicit SingleInstance(const Path& home);

  // Returns true if a running app took the request. Otherwise this app becomes the one that later launches reach.
  // The call waits for an app that is just starting or quitting.
  bool forward_to_running_app(const LaunchRequest& launch);
  // An app calls this when it begins to quit. The next launch then waits until that app has ended, and starts itself.
  void stop_listening() { server_.close(); }

 signals:
  void launched(const LaunchRequest& launch);

 private:
  bool send(const LaunchRequest& launch) const;
  void receive();

  QString address_;
  QLockFile lock_;
  QLocalServer server_;
};

}  // namespace lullwork
