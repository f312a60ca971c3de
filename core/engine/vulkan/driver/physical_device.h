// These functions find this PC's Vulkan devices, and describe what each can do.
#pragma once

#include <optional>

#include "core/engine/backend/memory_budget.h"
#include "core/engine/vulkan/driver/instance.h"
#include "core/jobs/vulkan_cards.h"

namespace lullwork::vulkan {

// This is the shape of the driver's cooperative matrices: one subgroup multiplies fp16 (m, k) by (k, n) into fp32.
struct CooperativeShape {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  // The shaders require such a subgroup to have this many threads.
  int64_t subgroup_size = 1;
};

struct PhysicalDevice {
  VkPhysicalDevice handle = nullptr;
  VulkanCard card;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  // This is the index of the heap of device-local memory that holds the tensors.
  uint32_t heap = 0;
  uint32_t driver_version = 0;
  int64_t subgroup_size = 0;
  uint32_t queue_family = 0;
  // This is zero if the queue cannot time its work.
  uint32_t timestamp_bits = 0;
  std::optional<CooperativeShape> cooperative;
  bool has_memory_budget = false;
  // This names the extension that offers queues of low priority. It is null if the driver has none.
  const char* priority_extension = nullptr;
};

// Discrete cards come first and software drivers last, in an order that is the same on every run.
std::vector<PhysicalDevice> find_physical_devices(const Instance& instance);

// `pool` is how many bytes this process has allocated for tensors.
MemoryReading read_memory(const Instance& instance, const PhysicalDevice& device, int64_t pool);

}  // namespace lullwork::vulkan
