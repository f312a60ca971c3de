#include "core/engine/vulkan/driver/context.h"

#include "core/base/error.h"

namespace lullwork::vulkan {
namespace {

// Chooses among the memory types whose bits are set in `allowed`. It returns the first one that has the required flags
// and the best score for the preferred ones.
uint32_t memory_type_for(const PhysicalDevice& device, uint32_t allowed, Buffer::Use use) {
  constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  int best_score = -1;
  uint32_t best = 0;
  for (uint32_t i = 0; i < device.memory.memoryTypeCount; ++i) {
    const VkMemoryPropertyFlags flags = device.memory.memoryTypes[i].propertyFlags;
    const bool is_for_tensors = use == Buffer::Use::tensors;
    const bool is_suitable =
        is_for_tensors ? device.memory.memoryTypes[i].heapIndex == device.heap : (flags & mappable) == mappable;
    // Other flags mark memory that needs a feature of its own, or that is slow.
    if ((allowed >> i & 1) == 0 || !is_suitable || (flags & ~(local | mappable | cached)) != 0) continue;
    const bool has_preferred_locality = ((flags & local) != 0) == is_for_tensors;
    const bool reads_fast = use != Buffer::Use::downloads || (flags & cached) != 0;
    const int score = (reads_fast ? 2 : 0) + (has_preferred_locality ? 1 : 0);
    if (score > best_score) std::tie(best_score, best) = std::pair(score, i);
  }
  if (best_score < 0) fail("The Vulkan driver of the {} offers no suitable memory.", device.card.name);
  return best;
}

}  // namespace

Context::Context(std::shared_ptr<const Instance> instance, PhysicalDevice physical, bool with_cooperative_matrices)
    : instance_(std::move(instance)),
      physical_(std::move(physical)),
      has_low_priority_(physical_.priority_extension != nullptr) {
  VkResult result = create_device(with_cooperative_matrices);
  // A driver may have the extension, and still refuse this priority on this queue.
  if (result != VK_SUCCESS && std::exchange(has_low_priority_, false))
    result = create_device(with_cooperative_matrices);
  check_result(result, "opening the device");
  vk().vkGetDeviceQueue(device_, physical_.queue_family, 0, &queue_);
}

Context::~Context() { vk().vkDestroyDevice(device_, nullptr); }

VkResult Context::create_device(bool with_cooperative_matrices) {
  std::vector<const char*> extensions;
  const float lowest = 0;
  VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                .queueFamilyIndex = physical_.queue_family,
                                .queueCount = 1,
                                .pQueuePriorities = &lowest};
  VkDeviceQueueGlobalPriorityCreateInfoKHR priority{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_GLOBAL_PRIORITY_CREATE_INFO_KHR,
      .globalPriority = VK_QUEUE_GLOBAL_PRIORITY_LOW_KHR};
  if (has_low_priority_) {
    extensions.push_back(physical_.priority_extension);
    add_to_chain(queue, priority);
  }
  if (physical_.has_memory_budget) extensions.push_back(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);

  VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VkPhysicalDeviceVulkan11Features features_1_1{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                                .storageBuffer16BitAccess = VK_TRUE};
  VkPhysicalDeviceVulkan12Features features_1_2{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                .shaderFloat16 = VK_TRUE,
                                                .vulkanMemoryModel = VK_TRUE};
  VkPhysicalDeviceVulkan13Features features_1_3{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                .subgroupSizeControl = VK_TRUE,
                                                .computeFullSubgroups = VK_TRUE};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, .cooperativeMatrix = VK_TRUE};
  add_to_chain(info, features_1_1);
  if (with_cooperative_matrices) {
    extensions.push_back(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
    add_to_chain(info, features_1_2);
    add_to_chain(info, features_1_3);
    add_to_chain(info, matrices);
  }
  info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();
  return vk().vkCreateDevice(physical_.handle, &info, nullptr, &device_);
}

Buffer::Buffer(const Context& context, int64_t bytes, Use use)
    : memory_(context, context.vk().vkFreeMemory), buffer_(context, context.vk().vkDestroyBuffer), bytes_(bytes) {
  const Instance& vk = context.vk();
  const VkBufferUsageFlags storage = use == Use::tensors ? VkBufferUsageFlags{VK_BUFFER_USAGE_STORAGE_BUFFER_BIT} : 0;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = static_cast<VkDeviceSize>(bytes),
                                .usage = storage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check_result(vk.vkCreateBuffer(context.device(), &info, nullptr, buffer_.address()), "making a buffer");
  VkMemoryRequirements requirements;
  vk.vkGetBufferMemoryRequirements(context.device(), buffer_.get(), &requirements);
  const VkMemoryAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = requirements.size,
      .memoryTypeIndex = memory_type_for(context.physical(), requirements.memoryTypeBits, use)};
  check_result(vk.vkAllocateMemory(context.device(), &allocation, nullptr, memory_.address()), "allocating a buffer");
  check_result(vk.vkBindBufferMemory(context.device(), buffer_.get(), memory_.get(), 0), "binding a buffer");
  if (use != Use::tensors)
    check_result(vk.vkMapMemory(context.device(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapped_), "mapping a buffer");
}

}  // namespace lullwork::vulkan
