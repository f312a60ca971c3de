// Learns from the kernel whether the PC runs on its battery, for where UPower does not say.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

class PowerSupplies {
 public:
  explicit PowerSupplies(Path folder) : folder_(std::move(folder)) {}
  // True on battery.
  bool read() const;

 private:
  Path folder_;
};

}  // namespace lullwork
