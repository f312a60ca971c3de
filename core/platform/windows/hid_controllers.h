// These classes read game controllers through Raw Input, which reaches a program in the background and covers the pads,
// wheels and joysticks that XInput does not know. Keyboards and mice are never registered.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/base/windows/win32.h"
#include "core/platform/controller_positions.h"

namespace lullwork {

// A HidController tells a player's input from the reports that many controllers send all the time.
class HidController {
 public:
  // `layout` is the device's preparsed data, in which Windows describes its reports.
  explicit HidController(std::vector<char> layout);
  bool is_input(std::span<char> report);

 private:
  struct Axis {
    USHORT usage = 0;
    int bits = 0;
    LONG minimum = 0;
    LONG maximum = 0;
  };
  bool buttons_changed(std::span<char> report);
  bool moved(const Axis& axis, std::span<char> report);

  std::vector<char> layout_;
  std::vector<Axis> axes_;
  // These are the buttons that were down in the last report of each kind, by the report's id.
  std::map<char, std::vector<USHORT>> pressed_;
  ControllerPositions positions_;
};

// Windows queues the reports for the thread that constructs this object, so only that thread may use it.
class HidControllers {
 public:
  HidControllers();
  ~HidControllers();
  HidControllers(const HidControllers&) = delete;
  HidControllers& operator=(const HidControllers&) = delete;

  // Returns true if a controller has been used since the last call.
  bool had_input();

 private:
  bool is_input(HRAWINPUT handle);

  HWND window_;
  std::map<HANDLE, HidController> devices_;
};

}  // namespace lullwork
