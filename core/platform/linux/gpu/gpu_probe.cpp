#include "core/platform/linux/gpu/gpu_probe.h"

namespace lullwork {

GpuReadings GpuProbe::read() {
  GpuReadings readings;
  for (const CardReading& card : cards_.read()) {
    GpuReading& reading = readings[card.uuid] = card.reading;
    // The driver may hide the host's processes from a container, so the loads that it reports there are incomplete.
    if (in_container_) reading.knows_load_by_process = false;
    reading.others = strangers_.try_emplace(card.uuid, in_container_, card.uuid).first->second.among(card.users);
  }
  return readings;
}

}  // namespace lullwork
