// DrmProbe reads the cards that NVML does not know, and lists the other programs that use them.
#pragma once

#include "core/platform/gpu_monitor.h"
#include "core/platform/linux/gpu/drm_clients.h"
#include "core/platform/linux/gpu/drm_sensors.h"
#include "core/platform/linux/gpu/foreign_process_filter.h"
#include "core/platform/linux/probe_config.h"

namespace lullwork {

class DrmProbe {
 public:
  explicit DrmProbe(const ProbeConfig& config)
      : pci_devices_(config.pci_devices), in_container_(config.in_container), clients_(config.proc_folder) {}

  // A card whose driver has gone since it was first read is left out. A card that sysfs has never shown, as happens in
  // a sandbox, gets an empty reading.
  GpuReadings read(const std::vector<Gpu>& gpus);
  // This form takes the current time in seconds, so that tests can set it.
  GpuReadings read_at(const std::vector<Gpu>& gpus, double now);
  // The probe holds no file of sysfs open, so this only discards the cached readings.
  void release() { read_time_.reset(); }

 private:
  struct Card {
    DrmSensors sensors;
    // The process ids in /proc are valid for this process even in a container.
    ForeignProcessFilter process_filter{false};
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
