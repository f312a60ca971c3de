// One card's sensors, from its folder on the PCI bus: those of amdgpu, i915, xe and nouveau.
#pragma once

#include <deque>

#include "core/base/files/files.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

class DrmSensors {
 public:
  explicit DrmSensors(Path folder) : folder_(std::move(folder)) {}

  // The name of the kernel's driver. It is empty if none is bound, or if the folder cannot be seen.
  std::string driver() const;
  // Fills in the load, temperature, power and free memory that the driver gives. `now` is in seconds.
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
