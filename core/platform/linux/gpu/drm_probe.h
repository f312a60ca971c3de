// DrmProbe reads the cards that NVML does not know, and lists the other programs that use them.
#pragma once

#include "core/platform/gpu_watch.h"
#include "core/platform/linux/gpu/drm_clients.h"
#include "core/platform/linux/gpu/drm_sensors.h"
#include "core/platform/linux/gpu/gpu_strangers.h"
#include "core/platform/linux/surroundings.h"

namespace lullwork {

class DrmProbe {
 public:
  explicit DrmProbe(const Surroundings& pc)
      : pci_devices_(pc.pci_devices), in_container_(pc.in_container), clients_(pc.open_files) {}

  // A card whose driver has gone since it was first read is left out. A card that sysfs has never shown, as happens in
  // a sandbox, gets an empty reading.
  GpuReadings read(const std::vector<Gpu>& gpus);
  // This form takes the current time in seconds, so that tests can set it.
  GpuReadings read_at(const std::vector<Gpu>& gpus, double now);
  // The probe holds no file of sysfs open, so this only discards the cached readings.
  void let_go() { read_time_.reset(); }

 private:
  struct Card {
    DrmSensors sensors;
    // The process ids in /proc are valid for this process even in a container.
    GpuStrangers strangers{false};
    bool had_driver = false;
  };

  std::optional<GpuReading> read_card(const Gpu& gpu, const DrmUsage& usage, double now);

  Path pci_devices_;
  bool in_container_;
  DrmClients clients_;
  std::map<std::string, Card> cards_;
  Stopwatch age_;
  // These cache the last readings, with their time and the UUIDs of the cards that were asked for.
  std::optional<double> read_time_;
  std::vector<std::string> read_cards_;
  GpuReadings readings_;
};

}  // namespace lullwork
