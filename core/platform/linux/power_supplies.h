// PowerSupplies asks the kernel whether the PC runs on its battery. It is the fallback for when UPower does not answer.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

class PowerSupplies {
 public:
  explicit PowerSupplies(Path folder) : folder_(std::move(folder)) {}
  // Returns true if the PC runs on its battery.
  bool read() const;

 private:
  Path folder_;
};

}  // namespace lullwork
