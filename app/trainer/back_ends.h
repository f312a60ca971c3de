// Opens devices by name, on the back ends that this trainer was built with.
#pragma once

#include "core/engine/backend/device.h"
#include "core/jobs/vulkan_cards.h"

namespace lullwork {

// Call this before any device is opened.
void set_cpu_threads(int threads);

// `name` is "cpu", "cuda:N", "vulkan:N" or "vulkan:UUID".
Device open_device(const std::string& name, const DeviceOptions& options);

// Lists the CPU, and each graphics card on each back end that can use it. Software drivers are left out.
std::vector<std::string> device_names();
std::vector<VulkanCard> vulkan_cards();

bool has_cuda();
// Describes the back ends and their libraries' versions, for a bug report.
std::string describe_back_ends();

}  // namespace lullwork
