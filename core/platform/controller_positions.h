// ControllerPositions tells a player's input from the sensor noise of a controller that lies on the desk.
#pragma once

#include <cstdlib>
#include <map>

namespace lullwork {

class ControllerPositions {
 public:
  // Both functions return true if the new position counts as input. The first position of a control never does.
  bool button_at(int button, int value) { return moved({false, button}, value, 1); }
  // An axis runs from -32,768 to 32,767.
  bool axis_at(int axis, int value) { return moved({true, axis}, value, dead_zone); }

 private:
  // The dead zone is a quarter of a stick's travel. It is measured from the axis's last position rather than from zero,
  // because triggers and worn sticks rest off centre.
  static constexpr int dead_zone = 8192;

  bool moved(std::pair<bool, int> control, int value, int threshold) {
    int& position = positions_.try_emplace(control, value).first->second;
    if (std::abs(value - position) < threshold) return false;
    position = value;
    return true;
  }

  // This is the position of each control when it last counted as input. The key is (is an axis, number).
  std::map<std::pair<bool, int>, int> positions_;
};

}  // namespace lullwork
