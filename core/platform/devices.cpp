#include "core/platform/devices.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/this_process.h"
#include "core/runner/trainer.h"

namespace lullwork {
namespace {

// What CUDA 13 needs.
constexpr int least_driver = 580;
constexpr int least_capability = 75;

std::string problem_with(const Gpu& gpu, bool trainer_has_cuda) {
  if (gpu.capability != 0 && gpu.capability < least_capability)
    return "It is too old: training needs a GTX 16 or newer.";
  if (!gpu.driver.empty() && std::strtol(gpu.driver.c_str(), nullptr, 10) < least_driver) {
    return formatted("Its driver is version {}, and training needs {} or later.", gpu.driver, least_driver);
  }
  if (!trainer_has_cuda) return "This Lullwork was built for the CPU alone. Build it with ./run build --cuda.";
  return "";
}

}  // namespace

std::vector<DeviceInfo> describe_devices(const std::vector<Gpu>& gpus, bool trainer_has_cuda) {
  std::vector<DeviceInfo> devices;
  devices.reserve(gpus.size() + 1);
  for (const Gpu& gpu : gpus)
    devices.push_back({formatted("cuda:{}", gpu.index), gpu.name, gpu, problem_with(gpu, trainer_has_cuda)});
  devices.push_back({"cpu", formatted("CPU, {} {}", usable_cores(), usable_cores() == 1 ? "core" : "cores")});
  return devices;
}

std::vector<DeviceInfo> detect_devices() {
  const std::vector<Gpu> gpus = find_gpus();
  return describe_devices(gpus, !gpus.empty() && Trainer({}).ready().built_with_cuda);
}

DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
  if (wanted == "auto") {
    return std::ranges::max(devices, {}, [](const DeviceInfo& device) {
      return std::pair(device.usable(), device.gpu ? device.gpu->memory_bytes : -1);
    });
  }
  if (wanted != "cpu" && !wanted.starts_with("cuda:"))
    fail<UsageError>("There is no device \"{}\". Use auto, cpu or cuda:N.", wanted);
  const auto found = std::ranges::find(devices, wanted, &DeviceInfo::id);
  if (found == devices.end()) fail("This PC has no {}. See lullwork gpus, or use --device cpu.", wanted);
  if (!found->usable()) fail("{} cannot train. {}", found->name, found->problem);
  return *found;
}

DeviceInfo find_device(const std::string& wanted) {
  return choose_device(wanted == "cpu" ? describe_devices({}, false) : detect_devices(), wanted);
}

}  // namespace lullwork
