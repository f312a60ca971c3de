// A DeviceKey identifies one device among all of a project's volunteers.
#pragma once

#include <compare>
#include <string>

#include "core/base/hex_id.h"

namespace lullwork {

struct DeviceKey {
  PublicKey volunteer;
  // The volunteer chooses this name for the device.
  std::string name;

  std::strong_ordering operator<=>(const DeviceKey&) const = default;
};

}  // namespace lullwork
