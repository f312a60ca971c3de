// Tells a player's hand on a controller from the noise of one that lies on the desk.
#pragma once

#include <cstdlib>
#include <map>

namespace lullwork {

class ControllerPositions {
 public:
  // Both return whether this is input. The first position of each is none.
  bool button_at(int button, int value) { return moved({false, button}, value, 1); }
  // From -32,768 to 32,767.
  bool axis_at(int axis, int value) { return moved({true, axis}, value, dead_zone); }

 private:
  // A quarter of a stick's throw. It is measured from where the axis last stood, since triggers and worn sticks rest
  // off centre.
  static constexpr int dead_zone = 8192;

  bool moved(std::pair<bool, int> control, int value, int least) {
    int& position = positions_.try_emplace(control, value).first->second;
    if (std::abs(value - position) < least) return false;
    position = value;
    return true;
  }

  // Where each stood when it last counted.
  std::map<std::pair<bool, int>, int> positions_;
};

}  // namespace lullwork
