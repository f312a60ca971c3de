// GpuMonitor reads the GPUs on a thread of its own, and releases their driver while no readings are wanted.
#pragma once

#include "core/platform/pc_watcher.h"
#include "core/platform/probe_thread.h"

namespace lullwork {

using GpuReadings = std::map<std::string, GpuReading>;

template <class Probe>
class GpuMonitor {
 public:
  template <class... Arguments>
  explicit GpuMonitor(const ProbeTimeouts& timeouts, const Arguments&... arguments) : probe_(timeouts, arguments...) {}

  template <class... Arguments>
  GpuReadings read(bool wanted, const Arguments&... arguments) {
    const bool was_wanted = std::exchange(wanted_, wanted);
    if (wanted) {
      probe_.submit([arguments...](Probe& probe) { return probe.read(arguments...); });
      return probe_.result();
    }
    if (was_wanted) {
      probe_.submit([](Probe& probe) {
        probe.release();
        return GpuReadings();
      });
    }
    return {};
  }

 private:
  ProbeThread<Probe, GpuReadings> probe_;
  bool wanted_ = false;
};

}  // namespace lullwork
