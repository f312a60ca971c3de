// ForeignProcessFilter tells other programs on one GPU from Lullwork's own, so that Lullwork never yields to itself.
#pragma once

#include <set>

#include "core/base/clock.h"
#include "core/platform/gpu_processes.h"

namespace lullwork {

class ForeignProcessFilter {
 public:
  // The UUID is the one that NVML reports. It is needed only in a container.
  explicit ForeignProcessFilter(bool in_container, std::string uuid = "");
  // Returns the processes that are not Lullwork's, with their programs' names where those can be found.
  std::vector<GpuProcess> filter(const GpuProcesses& processes);

 private:
  std::vector<GpuProcess> filter_by_id(const GpuProcesses& processes);
  std::vector<GpuProcess> filter_by_start_time(const GpuProcesses& processes);
  bool claim_for_vulkan_trainer();

  bool in_container_;
  // This is the value of --device that starts a Vulkan trainer on this card.
  std::string vulkan_device_;
  // These two hold the process ids as the last call classified them.
  std::set<int64_t> own_ids_;
  std::set<int64_t> foreign_ids_;
  std::optional<Stopwatch> since_trainer_;
  // This maps each Vulkan trainer on this card to whether one of the driver's process ids has been attributed to it.
  std::map<int64_t, bool> vulkan_trainers_;
};

}  // namespace lullwork
