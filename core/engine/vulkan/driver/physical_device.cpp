#include "core/engine/vulkan/driver/physical_device.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <tuple>

#include "core/base/binary.h"
#include "core/base/text/text.h"

namespace lullwork::vulkan {
namespace {

// Some drivers report other programs' memory as this one's, so the driver's own overhead is capped at this size.
constexpr int64_t max_overhead_bytes = 256 << 20;

using Extensions = std::set<std::string>;

Extensions extensions_of(const Instance& vk, VkPhysicalDevice handle) {
  Extensions names;
  for (const VkExtensionProperties& extension :
       enumerate<VkExtensionProperties>([&](uint32_t* count, VkExtensionProperties* items) {
         vk.vkEnumerateDeviceExtensionProperties(handle, nullptr, count, items);
       }))
    names.insert(extension.extensionName);
  return names;
}

std::string hex_of(const uint8_t* bytes, size_t count) { return to_hex({reinterpret_cast<const char*>(bytes), count}); }

CardKind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return CardKind::software;
  return type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? CardKind::integrated : CardKind::discrete;
}

// Reads the card's ids and its driver's name. Returns true if the device has the subgroup operations that the shaders
// use.
bool read_identity(const Instance& vk, PhysicalDevice& device, const Extensions& extensions, uint32_t version) {
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceIDProperties ids{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                          .driverID = VK_DRIVER_ID_MAX_ENUM};
  VkPhysicalDevicePCIBusInfoPropertiesEXT bus{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  const bool knows_bus = extensions.contains(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
  add_to_chain(all, ids);
  add_to_chain(all, subgroups);
  if (version >= VK_API_VERSION_1_2) add_to_chain(all, driver);
  if (knows_bus) add_to_chain(all, bus);
  vk.vkGetPhysicalDeviceProperties2(device.handle, &all);

  VulkanCard& card = device.card;
  card.uuid = hex_of(ids.deviceUUID, VK_UUID_SIZE);
  if (ids.deviceLUIDValid == VK_TRUE) card.luid = hex_of(ids.deviceLUID, VK_LUID_SIZE);
  if (knows_bus)
    card.pci_address =
        formatted("{:04x}:{:02x}:{:02x}.{:x}", bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
  card.driver = trimmed(std::string(driver.driverName) + " " + driver.driverInfo);
  device.subgroup_size = subgroups.subgroupSize;
  return (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
         (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0;
}

// A queue family without graphics is preferred, because it runs beside the desktop's drawing instead of taking turns
// with it.
bool choose_queue_family(const Instance& vk, PhysicalDevice& device) {
  const auto families = enumerate<VkQueueFamilyProperties>([&](uint32_t* count, VkQueueFamilyProperties* items) {
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device.handle, count, items);
  });
  const auto best = std::ranges::max_element(families, {}, [](const VkQueueFamilyProperties& family) {
    return std::pair((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0, (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0);
  });
  if (best == families.end() || (best->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) return false;
  device.queue_family = static_cast<uint32_t>(best - families.begin());
  device.timestamp_bits = best->timestampValidBits;
  return true;
}

void choose_heap(const Instance& vk, PhysicalDevice& device) {
  VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  vk.vkGetPhysicalDeviceMemoryProperties2(device.handle, &memory);
  device.memory = memory.memoryProperties;
  const std::span<const VkMemoryHeap> heaps(device.memory.memoryHeaps, device.memory.memoryHeapCount);
  const auto best = std::ranges::max_element(heaps, {}, [](const VkMemoryHeap& heap) {
    return std::pair((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0, heap.size);
  });
  device.heap = static_cast<uint32_t>(best - heaps.begin());
}

bool has_16_bit_storage(const Instance& vk, VkPhysicalDevice handle) {
  VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  add_to_chain(all, features);
  vk.vkGetPhysicalDeviceFeatures2(handle, &all);
  return features.storageBuffer16BitAccess == VK_TRUE;
}

// Returns the subgroup size that the cooperative shaders will require, or zero if the device lacks a feature that they
// need.
int64_t cooperative_subgroup_size(const Instance& vk, const PhysicalDevice& device) {
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features features_1_2{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features features_1_3{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  add_to_chain(features, features_1_2);
  add_to_chain(features, features_1_3);
  add_to_chain(features, matrices);
  vk.vkGetPhysicalDeviceFeatures2(device.handle, &features);
  for (const VkBool32 needed : {matrices.cooperativeMatrix, features_1_2.shaderFloat16, features_1_2.vulkanMemoryModel,
                                features_1_3.subgroupSizeControl, features_1_3.computeFullSubgroups}) {
    if (needed != VK_TRUE) return 0;
  }
  VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan13Properties sizes{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  add_to_chain(properties, sizes);
  vk.vkGetPhysicalDeviceProperties2(device.handle, &properties);
  if ((sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return 0;
  // Intel's matrix units work on its narrowest subgroups.
  constexpr int64_t intel = 0x8086;
  return device.card.vendor_id == intel ? sizes.minSubgroupSize
                                        : std::clamp(32U, sizes.minSubgroupSize, sizes.maxSubgroupSize);
}

// Returns the largest shape whose sides are 8 or 16, because those sizes divide every tile.
std::optional<CooperativeShape> cooperative_shape(const Instance& vk, const PhysicalDevice& device) {
  const int64_t subgroup_size = cooperative_subgroup_size(vk, device);
  if (subgroup_size == 0 || vk.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR == nullptr) return std::nullopt;
  using MatrixProperties = VkCooperativeMatrixPropertiesKHR;
  std::optional<CooperativeShape> best;
  const auto list = [&](uint32_t* count, MatrixProperties* items) {
    vk.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(device.handle, count, items);
  };
  const MatrixProperties blank{.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR,
                               .scope = VK_SCOPE_MAX_ENUM_KHR};
  for (const MatrixProperties& supported : enumerate<MatrixProperties>(list, blank)) {
    const bool has_our_types = supported.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && supported.BType == supported.AType &&
                               supported.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
                               supported.ResultType == supported.CType;
    const CooperativeShape shape{supported.MSize, supported.NSize, supported.KSize, subgroup_size};
    const bool divides_tiles = std::ranges::all_of(std::array{shape.m, shape.n, shape.k},
                                                   [](int64_t side) { return side == 8 || side == 16; });
    if (!has_our_types || !divides_tiles || supported.scope != VK_SCOPE_SUBGROUP_KHR) continue;
    if (!best || shape.m * shape.n * shape.k > best->m * best->n * best->k) best = shape;
  }
  return best;
}

PhysicalDevice describe_device(const Instance& vk, VkPhysicalDevice handle) {
  VkPhysicalDeviceProperties properties;
  vk.vkGetPhysicalDeviceProperties(handle, &properties);
  PhysicalDevice device{.handle = handle,
                        .card = {.name = properties.deviceName,
                                 .kind = kind_of(properties.deviceType),
                                 .uuid = std::string(size_t{2} * VK_UUID_SIZE, '0'),
                                 .vendor_id = properties.vendorID,
                                 .device_id = properties.deviceID},
                        .limits = properties.limits,
                        .driver_version = properties.driverVersion};
  if (properties.apiVersion < VK_API_VERSION_1_2) {
    device.card.problem = formatted("Its driver has Vulkan 1.{}, and training needs 1.2. A newer driver may help.",
                                    VK_API_VERSION_MINOR(properties.apiVersion));
  }
  if (properties.apiVersion < VK_API_VERSION_1_1) return device;

  const Extensions extensions = extensions_of(vk, handle);
  const bool has_subgroup_sums = read_identity(vk, device, extensions, properties.apiVersion);
  device.has_memory_budget = extensions.contains(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  choose_heap(vk, device);
  const MemoryReading memory = read_memory(vk, device, 0);
  device.card.memory_bytes = memory.total;
  device.card.free_bytes = memory.free;
  if (!device.card.problem.empty()) return device;

  if (!has_subgroup_sums || !has_16_bit_storage(vk, handle) || !choose_queue_family(vk, device) ||
      properties.limits.maxComputeWorkGroupInvocations < 256 ||
      properties.limits.maxComputeSharedMemorySize < (32 << 10)) {
    device.card.problem =
        "Its Vulkan driver lacks something that training needs: 16-bit storage, subgroup arithmetic, or workgroups of "
        "256 threads with 32 KB of shared memory.";
    return device;
  }
  for (const char* const name : {VK_EXT_GLOBAL_PRIORITY_EXTENSION_NAME, VK_KHR_GLOBAL_PRIORITY_EXTENSION_NAME}) {
    if (extensions.contains(name)) device.priority_extension = name;
  }
  if (properties.apiVersion >= VK_API_VERSION_1_3 && extensions.contains(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME))
    device.cooperative = cooperative_shape(vk, device);
  return device;
}

}  // namespace

std::vector<PhysicalDevice> find_physical_devices(const Instance& instance) {
  std::vector<PhysicalDevice> devices;
  const auto list = [&](uint32_t* count, VkPhysicalDevice* items) {
    instance.vkEnumeratePhysicalDevices(instance.handle, count, items);
  };
  for (VkPhysicalDevice handle : enumerate<VkPhysicalDevice>(list))
    devices.push_back(describe_device(instance, handle));
  // The devices are sorted, because the loader's own order changes with the desktop's choice of a GPU.
  std::ranges::stable_sort(devices, {}, [](const PhysicalDevice& device) {
    return std::tie(device.card.kind, device.card.pci_address, device.card.uuid, device.card.problem,
                    device.card.driver);
  });
  for (size_t i = 0; i < devices.size(); ++i) devices[i].card.index = static_cast<int>(i);
  return devices;
}

MemoryReading read_memory(const Instance& instance, const PhysicalDevice& device, int64_t pool) {
  const auto total = static_cast<int64_t>(device.memory.memoryHeaps[device.heap].size);
  // Without a budget from the driver, a fifth of the memory is assumed to be the desktop's.
  if (!device.has_memory_budget) return {.total = total, .free = (total / 5 * 4) - pool, .pool = pool};
  VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{.sType =
                                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  add_to_chain(memory, budget);
  instance.vkGetPhysicalDeviceMemoryProperties2(device.handle, &memory);
  const auto used = static_cast<int64_t>(budget.heapUsage[device.heap]);
  return {.total = total,
          .free = std::max<int64_t>(0, static_cast<int64_t>(budget.heapBudget[device.heap]) - used),
          .pool = pool,
          .overhead = std::clamp<int64_t>(used - pool, 0, max_overhead_bytes)};
}

}  // namespace lullwork::vulkan
