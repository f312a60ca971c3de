// The time since the last input from a key, the mouse or a controller. It hooks nothing, and a game loses no input.
#pragma once

#include <array>
#include <optional>

#include "core/base/clock.h"
#include "core/base/process/shared_library.h"
#include "core/platform/controller_positions.h"

namespace lullwork {

// Nothing in a service's session, which has no user.
std::optional<double> seconds_since_key_or_mouse();

// Windows does not count controllers as activity.
class ControllerProbe {
 public:
  // Nothing, if there has been no input.
  std::optional<double> read();

 private:
  SharedLibrary xinput_{"xinput1_4.dll"};
  // Empty while nothing is plugged in there.
  std::array<std::optional<ControllerPositions>, 4> places_;
  std::optional<Stopwatch> since_search_;
  std::optional<Stopwatch> since_input_;
};

}  // namespace lullwork
