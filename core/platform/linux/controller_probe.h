// ControllerProbe detects input from game controllers, which desktops do not count as activity.
#pragma once

#include <linux/joystick.h>

#include <map>
#include <optional>

#include "core/base/clock.h"
#include "core/base/files/files.h"
#include "core/base/posix/descriptor.h"
#include "core/platform/controller_positions.h"

namespace lullwork {

// The probe only reads. The kernel gives every reader its own copy of the events, so a game loses none.
class ControllerProbe {
 public:
  explicit ControllerProbe(Path folder) : folder_(std::move(folder)) {}
  // Returns the seconds since the last input, or nothing if there has been no input.
  std::optional<double> read();

 private:
  struct Controller {
    explicit Controller(int number) : device(number) {}
    bool is_input(const js_event& event);

    Descriptor device;
    ControllerPositions positions;
  };

  // Reads all pending events. Returns false once the controller has been unplugged.
  bool drain(Controller& controller);

  Path folder_;
  std::map<Path, Controller> controllers_;
  std::optional<Stopwatch> since_input_;
};

}  // namespace lullwork
