// Holds off automatic sleep through the desktop's session, or else through logind.
#pragma once

#include "core/platform/linux/bus.h"
#include "core/platform/linux/surroundings.h"

namespace lullwork {

// Every service here lets go by itself when the connection or the process ends.
class SleepInhibitor {
 public:
  explicit SleepInhibitor(const Surroundings& surroundings);

  // Whether a service agreed. Calling it again follows services that have come or gone.
  bool hold();
  void release();

 private:
  bool hold_through_desktop();
  bool hold_through_logind();

  Bus session_;
  Bus system_;
  bool may_use_logind_;
  // The instance that holds it for us.
  std::string desktop_;
  std::string logind_;
  // Owns the descriptor that is logind's lock.
  BusReply lock_;
};

}  // namespace lullwork
