// X11IdleProbe measures the user's idle time through the X server's screen saver extension.
#pragma once

#include <optional>

#include "core/platform/linux/x11_connection.h"

namespace lullwork {

class X11IdleProbe {
 public:
  explicit X11IdleProbe(std::string display) : x11_(std::move(display)) {}
  // Returns the idle time in seconds. It returns nothing on Xwayland, which sees only the input that goes to X11
  // windows.
  std::optional<double> read();

 private:
  X11Connection x11_;
  bool trusted_ = false;
};

}  // namespace lullwork
