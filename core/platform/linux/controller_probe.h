// Notices input from game controllers, which desktops do not count as activity.
#pragma once

#include <linux/joystick.h>

#include <map>
#include <optional>

#include "core/base/clock.h"
#include "core/base/files/files.h"
#include "core/base/posix/descriptor.h"
#include "core/platform/controller_positions.h"

namespace lullwork {

// It only reads, and the kernel gives every reader its own copy of the events, so a game loses none.
class ControllerProbe {
 public:
  explicit ControllerProbe(Path folder) : folder_(std::move(folder)) {}
  // Seconds since the last input. Nothing, if there has been none.
  std::optional<double> read();

 private:
  struct Controller {
    explicit Controller(int number) : device(number) {}
    bool is_input(const js_event& event);

    Descriptor device;
    ControllerPositions positions;
  };

  // False once it is unplugged.
  bool drain(Controller& controller);

  Path folder_;
  std::map<Path, Controller> controllers_;
  std::optional<Stopwatch> since_input_;
};

}  // namespace lullwork
