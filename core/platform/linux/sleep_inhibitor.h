// SleepInhibitor prevents automatic sleep through the desktop's session, or else through logind.
#pragma once

#include "core/platform/linux/bus.h"
#include "core/platform/linux/probe_config.h"

namespace lullwork {

// Each of these services drops its lock by itself when the connection or the process ends.
class SleepInhibitor {
 public:
  explicit SleepInhibitor(const ProbeConfig& config);

  // Returns true if a service granted a lock. A repeated call moves the lock when services have come or gone.
  bool acquire();
  void release();

 private:
  bool acquire_from_desktop();
  bool acquire_from_logind();

  Bus session_;
  Bus system_;
  bool may_use_logind_;
  // These two name the instances of the services that hold a lock for this process.
  std::string desktop_instance_;
  std::string logind_instance_;
  // This reply owns the file descriptor that is logind's lock.
  BusReply lock_;
};

}  // namespace lullwork
