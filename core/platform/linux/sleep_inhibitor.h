// SleepInhibitor prevents automatic sleep through the desktop's session, or else through logind.
#pragma once

#include "core/platform/linux/bus.h"
#include "core/platform/linux/surroundings.h"

namespace lullwork {

// Each of these services drops its lock by itself when the connection or the process ends.
class SleepInhibitor {
 public:
  explicit SleepInhibitor(const Surroundings& surroundings);

  // Returns true if a service granted a lock. A repeated call moves the lock when services have come or gone.
  bool hold();
  void release();

 private:
  bool hold_through_desktop();
  bool hold_through_logind();

  Bus session_;
  Bus system_;
  bool may_use_logind_;
  // These two name the instances of the services that hold a lock for this process.
  std::string desktop_;
  std::string logind_;
  // This reply owns the file descriptor that is logind's lock.
  BusReply lock_;
};

}  // namespace lullwork
