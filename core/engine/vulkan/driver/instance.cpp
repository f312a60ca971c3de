#include "core/engine/vulkan/driver/instance.h"

#include "core/base/process/shared_library.h"
#include "core/engine/backend/backend.h"

namespace lullwork::vulkan {
namespace {

#ifdef _WIN32
constexpr const char* loader_name = "vulkan-1.dll";
#else
constexpr const char* loader_name = "libvulkan.so.1";
#endif

}  // namespace

Instance::~Instance() {
  if (handle != nullptr) vkDestroyInstance(handle, nullptr);
}

std::shared_ptr<const Instance> open_instance() {
  const auto find =
      SharedLibrary(loader_name).function<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  if (find == nullptr) return nullptr;
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "Lullwork", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  VkInstance handle = nullptr;
  if (create(&info, nullptr, &handle) != VK_SUCCESS) return nullptr;
  auto instance = std::make_shared<Instance>();
  instance->handle = handle;
#define LULLWORK_FIND(name) instance->name = reinterpret_cast<PFN_##name>(find(handle, #name));
  LULLWORK_VULKAN_FUNCTIONS(LULLWORK_FIND)
#undef LULLWORK_FIND
  return instance;
}

void check_result(VkResult result, const char* action) {
  if (result >= VK_SUCCESS) return;
  if (result == VK_ERROR_DEVICE_LOST)
    throw DeviceReset("The graphics driver has reset the GPU, as it may after sleep, an update or a hang.");
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    fail<OutOfDeviceMemory>("The driver ran out of memory while {}.", action);
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY) throw std::bad_alloc();
  fail("The Vulkan driver failed while {}, with the error {}.", action, static_cast<int>(result));
}

}  // namespace lullwork::vulkan
