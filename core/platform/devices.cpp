#include "core/platform/devices.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/platform/cuda_requirements.h"
#include "core/runner/vulkan_listing.h"

namespace lullwork {
namespace {

std::string cannot_train(const DeviceInfo& device) {
  return translate("platform", "{0} cannot train. {1}").with(device.name, device.problem);
}

bool has_vendor(const std::vector<std::string>& vendors, std::string_view vendor) {
  return std::ranges::find(vendors, vendor) != vendors.end();
}

std::string nvidia_driver_is_missing() {
  return translate("platform",
                   "This PC has an NVIDIA card, but its driver is missing or not running. "
                   "Install NVIDIA's driver, version {} or later, and restart the PC.")
      .with(min_cuda_driver);
}

std::string why_none_was_found(const std::vector<std::string>& vendors) {
  if (has_vendor(vendors, "NVIDIA")) return nvidia_driver_is_missing();
  // If there is an AMD card too, Intel's is most likely the integrated GPU, so AMD is named first.
  for (const char* const vendor : {"AMD", "Intel"}) {
    if (!has_vendor(vendors, vendor)) continue;
    return translate("platform",
                     "This PC has {} graphics, but no working Vulkan driver was found. Install or update the graphics "
                     "driver, which on Linux is Mesa's Vulkan package.")
        .with(vendor);
  }
  return translate("platform",
                   "No graphics card was found. Training on a GPU needs an NVIDIA, AMD or Intel card with Vulkan 1.2.")
      .text();
}

// A libtorch that cannot start must not keep a card from training through Vulkan.
bool trainer_has_cuda(bool has_alternative) {
  try {
    return Trainer({}).ready().built_with_cuda;
  } catch (const Error&) {
    if (!has_alternative) throw;
    return false;
  }
}

void require_device_name(const std::string& wanted) {
  if (!is_device_name(wanted))
    fail<UsageError>("There is no device \"{}\". Use auto, cpu, cuda:N or vulkan:N.", printable(wanted));
}

}  // namespace

std::vector<TrainerDevice> DeviceInfo::trainer_devices() const {
  std::vector<TrainerDevice> usable;
  for (const DeviceBackend& backend : backends) {
    if (backend.problem.empty()) usable.push_back(backend.device);
  }
  return usable;
}

std::vector<DeviceInfo> detect_devices() {
  const std::vector<Gpu> nvidia = find_nvidia_gpus();
  const std::vector<VulkanCard> vulkan = list_vulkan_cards(sibling_program("lullwork-trainer-vulkan"));
  return describe_devices(nvidia, !nvidia.empty() && trainer_has_cuda(!vulkan.empty()), vulkan);
}

std::string why_no_gpu(const std::vector<DeviceInfo>& devices, const std::vector<std::string>& vendors) {
  const DeviceInfo* discrete = nullptr;
  const DeviceInfo* integrated = nullptr;
  for (const DeviceInfo& device : devices) {
    if (device.is(CardKind::integrated) && (integrated == nullptr || !integrated->usable())) integrated = &device;
    if (!device.gpu || !device.is(CardKind::discrete)) continue;
    if (device.usable()) return "";
    // A problem that the user can fix is reported in preference to a card that is too old.
    if (discrete == nullptr || !is_too_old_for_cuda(*device.gpu)) discrete = &device;
  }
  if (discrete != nullptr) return cannot_train(*discrete);
  if (integrated == nullptr) return why_none_was_found(vendors);
  if (has_vendor(vendors, "NVIDIA")) return nvidia_driver_is_missing();
  if (!integrated->usable()) return cannot_train(*integrated);
  return translate("platform", "{} is an integrated GPU, which trains only if you switch it on.")
      .with(integrated->name);
}

bool is_device_name(std::string_view name) {
  if (!name.starts_with("cuda:") && !name.starts_with("vulkan:")) return name == "auto" || name == "cpu";
  const std::string_view number = name.substr(name.find(':') + 1);
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos;
}

const DeviceInfo& device_named(const std::vector<DeviceInfo>& devices, const std::string& id) {
  require_device_name(id);
  for (const DeviceInfo& device : devices) {
    if (std::ranges::find(device.backends, id, &DeviceBackend::id) != device.backends.end()) return device;
  }
  fail("This PC has no {}. See lullwork gpus, or use --device cpu.", id);
}

DeviceInfo choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
  if (wanted == "auto") {
    return std::ranges::max(devices, {}, [](const DeviceInfo& device) {
      return std::pair(device.usable() && (!device.gpu || device.is(CardKind::discrete)),
                       device.gpu ? device.gpu->memory_bytes : -1);
    });
  }
  DeviceInfo device = device_named(devices, wanted);
  if (!device.usable()) throw Error(cannot_train(device));
  std::erase_if(device.backends, [&](const DeviceBackend& backend) { return backend.id != wanted; });
  if (const std::string& problem = device.backends.front().problem; !problem.empty())
    fail("{} cannot train as {}. {} It can train as {}.", device.name, wanted, problem, device.id);
  device.id = wanted;
  return device;
}

DeviceInfo find_device(const std::string& wanted) {
  require_device_name(wanted);
  return choose_device(wanted == "cpu" ? describe_devices({}, false) : detect_devices(), wanted);
}

}  // namespace lullwork
