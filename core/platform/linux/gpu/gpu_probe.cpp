#include "core/platform/linux/gpu/gpu_probe.h"

namespace lullwork {

GpuReadings GpuProbe::read() {
  GpuReadings readings;
  for (const NvmlReading& card : cards_.read()) {
    GpuReading& reading = readings[card.uuid] = card.reading;
    // The driver may hide the host's processes from a container, so the loads that it reports there are incomplete.
    if (in_container_) reading.has_per_process_load = false;
    reading.other_processes =
        process_filters_.try_emplace(card.uuid, in_container_, card.uuid).first->second.filter(card.processes);
  }
  return readings;
}

}  // namespace lullwork
