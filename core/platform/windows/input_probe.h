// These probes measure the time since the last input from a key, the mouse or a controller. They install no hooks, so a
// game loses no input.
#pragma once

#include <array>
#include <optional>

#include "core/base/clock.h"
#include "core/base/process/shared_library.h"
#include "core/platform/windows/hid_controllers.h"

namespace lullwork {

// Returns nothing in a service's session, which has no user.
std::optional<double> seconds_since_key_or_mouse();

// Controllers need a probe of their own, because Windows does not count them as activity.
class ControllerProbe {
 public:
  // Returns the seconds since the last input, or nothing if there has been no input.
  std::optional<double> read();

 private:
  HidControllers hid_;
  // XInput is asked as well, because Raw Input reports both triggers of an Xbox pad as one axis.
  SharedLibrary xinput_{"xinput1_4.dll"};
  // A slot is empty while no controller is plugged into it.
  std::array<std::optional<ControllerPositions>, 4> slots_;
  std::optional<Stopwatch> since_search_;
  std::optional<Stopwatch> since_input_;
};

}  // namespace lullwork
