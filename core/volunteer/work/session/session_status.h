// A SessionStatus tells the user what a session is doing, and remembers why the session waits and for how long.
#pragma once

#include <string>

#include "core/base/clock.h"
#include "core/volunteer/work/session/unit_queue.h"

namespace lullwork {

class SessionStatus {
 public:
  SessionStatus(SessionContext& session, const UnitQueue& units) : session_(session), units_(units) {}

  // Adds the project and the progress of the first unit.
  WorkStatus describe(Activity activity, const std::string& sentence) const;
  void show(Activity activity, const std::string& sentence) const;

  // The session neither works nor delivers until the seconds have passed.
  void wait(double seconds, Activity activity, const std::string& sentence);
  // Adds to the description of the latest wait.
  void explain_wait(WaitCause cause, const std::string& details = "");
  // Waits for a server that has not answered. The log gets `log_line` unless the previous wait had the same line.
  void wait_to_reconnect(double seconds, const std::string& sentence, const std::string& log_line);
  // This wait also ends as soon as the project stops being dormant, which the status poller may be the first to notice.
  void wait_while_dormant(double seconds, const std::string& sentence);

  bool is_waiting() const { return seconds_left() > 0; }
  // The result is zero or less once the wait is over.
  double seconds_left() const;
  // Describes the latest wait, even if that is over.
  WorkStatus describe_wait() const;

 private:
  struct Wait {
    double seconds = 0;
    Activity activity = Activity::paused;
    std::string sentence;
    std::string log_line;
    bool ends_with_dormancy = false;
    Stopwatch elapsed;
    int64_t unix_start = unix_time();
    WaitCause cause = WaitCause::other;
    std::string details;
  };

  SessionContext& session_;
  const UnitQueue& units_;
  Wait wait_;
};

}  // namespace lullwork
