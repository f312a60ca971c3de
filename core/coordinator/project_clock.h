// The project's clock stands still while the server is down or paused, so that neither ends a lease or a round.
#pragma once

namespace lullwork {

class ProjectClock {
 public:
  explicit ProjectClock(double saved_time) : now_(saved_time) {}

  // Returns the project's time, in seconds.
  double advance(double uptime, bool paused) {
    // Another process may have paused or resumed the project at any time since the last call.
    if (!paused && !was_paused_) now_ += uptime - uptime_;
    uptime_ = uptime;
    was_paused_ = paused;
    return now_;
  }

  double last_uptime() const { return uptime_; }

 private:
  double now_;
  double uptime_ = 0;
  bool was_paused_ = false;
};

}  // namespace lullwork
