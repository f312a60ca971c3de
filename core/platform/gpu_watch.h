// GpuMonitor reads the GPUs on a thread of its own, and releases their driver while no readings are wanted.
#pragma once

#include "core/platform/pc_watcher.h"
#include "core/platform/probe_thread.h"

namespace lullwork {

using GpuReadings = std::map<std::string, GpuReading>;

template <class Probe>
class GpuWatch {
 public:
  template <class... Arguments>
  explicit GpuWatch(const Patience& patience, const Arguments&... arguments) : probe_(patience, arguments...) {}

  template <class... Arguments>
  GpuReadings read(bool wanted, const Arguments&... arguments) {
    const bool was_wanted = std::exchange(wanted_, wanted);
    if (wanted) {
      probe_.ask([arguments...](Probe& probe) { return probe.read(arguments...); });
      return probe_.answer();
    }
    if (was_wanted) {
      probe_.ask([](Probe& probe) {
        probe.let_go();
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
