// This file opens the system's Vulkan loader at run time, and holds the functions that the loader provides.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <memory>
#include <vector>

// clang-format off
#define LULLWORK_VULKAN_FUNCTIONS(each) \
  each(vkAllocateCommandBuffers) each(vkAllocateDescriptorSets) each(vkAllocateMemory) each(vkBeginCommandBuffer) \
  each(vkBindBufferMemory) each(vkCmdBindDescriptorSets) each(vkCmdBindPipeline) each(vkCmdCopyBuffer) \
  each(vkCmdDispatch) each(vkCmdPipelineBarrier) each(vkCmdPushConstants) each(vkCmdResetQueryPool) \
  each(vkCmdWriteTimestamp) each(vkCreateBuffer) each(vkCreateCommandPool) each(vkCreateComputePipelines) \
  each(vkCreateDescriptorPool) each(vkCreateDescriptorSetLayout) each(vkCreateDevice) each(vkCreateFence) \
  each(vkCreatePipelineLayout) each(vkCreateQueryPool) each(vkCreateShaderModule) each(vkDestroyBuffer) \
  each(vkDestroyCommandPool) each(vkDestroyDescriptorPool) each(vkDestroyDescriptorSetLayout) each(vkDestroyDevice) \
  each(vkDestroyFence) each(vkDestroyInstance) each(vkDestroyPipeline) each(vkDestroyPipelineLayout) \
  each(vkDestroyQueryPool) each(vkDestroyShaderModule) each(vkDeviceWaitIdle) each(vkEndCommandBuffer) \
  each(vkEnumerateDeviceExtensionProperties) each(vkEnumeratePhysicalDevices) each(vkFreeMemory) \
  each(vkGetBufferMemoryRequirements) each(vkGetDeviceQueue) each(vkGetFenceStatus) \
  each(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) each(vkGetPhysicalDeviceFeatures2) \
  each(vkGetPhysicalDeviceMemoryProperties2) each(vkGetPhysicalDeviceProperties) each(vkGetPhysicalDeviceProperties2) \
  each(vkGetPhysicalDeviceQueueFamilyProperties) each(vkGetQueryPoolResults) each(vkMapMemory) each(vkQueueSubmit) \
  each(vkResetCommandPool) each(vkResetDescriptorPool) each(vkResetFences) each(vkUpdateDescriptorSets) \
  each(vkWaitForFences)
// clang-format on

namespace lullwork::vulkan {

struct Instance {
  Instance() = default;
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  VkInstance handle = nullptr;
#define LULLWORK_DECLARE(name) PFN_##name name = nullptr;
  LULLWORK_VULKAN_FUNCTIONS(LULLWORK_DECLARE)
#undef LULLWORK_DECLARE
};

// Returns null where there is no loader, or no driver that the loader accepts.
std::shared_ptr<const Instance> open_instance();

// Throws DeviceReset, OutOfDeviceMemory or Error unless the call succeeded. `action` completes the message "The driver
// failed while".
void check_result(VkResult result, const char* action);

// Reads one of Vulkan's lists, which take one call to count the items and another to fill them in.
template <class Item, class Call>
std::vector<Item> enumerate(const Call& call, const Item& blank = {}) {
  uint32_t count = 0;
  call(&count, nullptr);
  std::vector<Item> items(count, blank);
  call(&count, items.data());
  items.resize(count);
  return items;
}

// Inserts `added` into the pNext chain of `first`, directly after `first`.
template <class First, class Added>
void add_to_chain(First& first, Added& added) {
  added.pNext = const_cast<void*>(static_cast<const void*>(first.pNext));
  first.pNext = &added;
}

}  // namespace lullwork::vulkan
