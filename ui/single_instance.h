// Keeps to one app for each home: a second launch hands its wish to the first, and ends.
#pragma once

#include <QLocalServer>
#include <QLockFile>

#include "core/base/files/files.h"

namespace lullwork {

struct Launch {
  // An invite, or a message that holds one. It may be empty.
  QString link;
  // Joins at once, and skips the welcome.
  bool start = false;
  // Shows no window.
  bool hidden = false;
};

class SingleInstance : public QObject {
  Q_OBJECT

 public:
  explicit SingleInstance(const Path& home);

  // Whether a running app took the launch. If not, this is the one that later launches will reach.
  // It waits for an app that is just starting or quitting.
  bool hand_over(const Launch& launch);
  // For an app that is quitting. The next launch waits for its end, and then starts.
  void stop_listening() { server_.close(); }

 signals:
  void launched(const Launch& launch);

 private:
  bool send(const Launch& launch) const;
  void receive();

  QString address_;
  QLockFile lock_;
  QLocalServer server_;
};

}  // namespace lullwork
