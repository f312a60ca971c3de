// GpuProbe reads each GPU, and lists the other programs that use it.
#pragma once

#include "core/platform/gpu_monitor.h"
#include "core/platform/nvidia/nvml_probe.h"
#include "core/platform/windows/adapter_sensors.h"
#include "core/platform/windows/display_cards.h"
#include "core/platform/windows/gpu_counters.h"

namespace lullwork {

class GpuProbe {
 public:
  using FindCards = std::function<std::vector<DisplayCard>()>;
  explicit GpuProbe(FindCards find_cards = display_cards, d3dkmt::Functions d3dkmt = d3dkmt::system_functions())
      : find_cards_(std::move(find_cards)), d3dkmt_(d3dkmt) {}

  // Reads the cards that NVML knows, and also `system_gpus`. One of those that Windows cannot find gets an empty
  // reading.
  GpuReadings read(const std::vector<Gpu>& system_gpus = {});
  void release();

 private:
  // Returns the LUID that Device Manager lists for a PCI bus, if `is_current` accepts it.
  std::optional<uint64_t> luid_on_bus(std::optional<unsigned> bus, const std::function<bool(uint64_t)>& is_current);
  GpuReading read_from_system(const Gpu& gpu, const UsageByCard& counted, GpuProcesses& processes);

  FindCards find_cards_;
  d3dkmt::Functions d3dkmt_;
  NvmlProbe nvml_;
  std::unique_ptr<GpuCounters> counters_;
  std::vector<DisplayCard> cards_;
  BackOff searches_;
};

}  // namespace lullwork
