#include "core/platform/devices.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/this_process.h"
#include "core/base/translation.h"
#include "core/runner/trainer.h"

namespace lullwork {
namespace {

// What CUDA 13 needs.
constexpr int least_driver = 580;
constexpr int least_capability = 75;

bool is_too_old(const Gpu& gpu) { return gpu.capability != 0 && gpu.capability < least_capability; }

std::string problem_with(const Gpu& gpu, bool trainer_has_cuda) {
  if (is_too_old(gpu)) return translate("platform", "It is too old: training needs a GTX 16 or newer.").text();
  if (!gpu.driver.empty() && std::strtol(gpu.driver.c_str(), nullptr, 10) < least_driver) {
    return translate("platform", "Its driver is version {0}, and training needs {1} or later.")
        .with(gpu.driver, least_driver);
  }
  if (trainer_has_cuda) return "";
  return translate("platform", "This Lullwork was built for the CPU alone. Install its CUDA flavour.").text();
}

std::string cannot_train(const DeviceInfo& device) {
  return translate("platform", "{0} cannot train. {1}").with(device.name, device.problem);
}

std::string why_none_was_found(const std::vector<std::string>& card_makers) {
  const auto has = [&](std::string_view maker) { return std::ranges::find(card_makers, maker) != card_makers.end(); };
  if (has("NVIDIA")) {
    return translate("platform",
                     "This PC has an NVIDIA card, but its driver is missing or not running. "
                     "Install NVIDIA's driver, version {} or later, and restart the PC.")
        .with(least_driver);
  }
  // Beside an AMD card, Intel's is most likely the one inside the processor.
  for (const char* const maker : {"AMD", "Intel"}) {
    if (!has(maker)) continue;
    return translate("platform", "This PC has {} graphics, and Lullwork trains only on NVIDIA cards.").with(maker);
  }
  return translate("platform", "No graphics card was found. Training on a GPU needs an NVIDIA GTX 16 or newer.").text();
}

}  // namespace

std::vector<DeviceInfo> describe_devices(const std::vector<Gpu>& gpus, bool trainer_has_cuda) {
  std::vector<DeviceInfo> devices;
  devices.reserve(gpus.size() + 1);
  for (const Gpu& gpu : gpus)
    devices.push_back({formatted("cuda:{}", gpu.index), gpu.name, gpu, problem_with(gpu, trainer_has_cuda)});
  const int cores = usable_cores();
  devices.push_back({"cpu", cores == 1 ? translate("platform", "CPU, 1 core").text()
                                       : translate("platform", "CPU, {} cores").with(cores)});
  return devices;
}

std::vector<DeviceInfo> detect_devices() {
  const std::vector<Gpu> gpus = find_gpus();
  return describe_devices(gpus, !gpus.empty() && Trainer({}).ready().built_with_cuda);
}

std::string why_no_gpu(const std::vector<DeviceInfo>& devices, const std::vector<std::string>& card_makers) {
  const DeviceInfo* named = nullptr;
  for (const DeviceInfo& device : devices) {
    if (!device.gpu) continue;
    if (device.usable()) return "";
    // A problem that the user can mend comes before a card's age.
    if (named == nullptr || !is_too_old(*device.gpu)) named = &device;
  }
  return named != nullptr ? cannot_train(*named) : why_none_was_found(card_makers);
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
  if (!found->usable()) throw Error(cannot_train(*found));
  return *found;
}

DeviceInfo find_device(const std::string& wanted) {
  return choose_device(wanted == "cpu" ? describe_devices({}, false) : detect_devices(), wanted);
}

}  // namespace lullwork
