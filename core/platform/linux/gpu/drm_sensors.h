// DrmSensors reads one card's sensors from its PCI folder in sysfs. It knows amdgpu, i915, xe and nouveau.
#pragma once

#include <deque>

#include "core/base/files/files.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

class DrmSensors {
 public:
  explicit DrmSensors(Path folder) : folder_(std::move(folder)) {}

  // Returns the name of the kernel's driver, or "" if no driver is bound or the folder cannot be seen.
  std::string driver() const;
  // Returns whichever of the load, temperature, power and free memory the driver reports. `now` is in seconds.
  GpuReading read(double now);

 private:
  struct Energy {
    int64_t microjoules = 0;
    double time = 0;
  };

  std::optional<int> read_load();
  std::optional<double> read_watts(const Path& hwmon, double now);

  Path folder_;
  std::deque<int64_t> loads_;
  std::optional<Energy> energy_;
};

}  // namespace lullwork
