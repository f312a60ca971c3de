// This Vulkan driver forwards every call to lavapipe, and injects the faults that these variables ask for.
//
// LULLWORK_LAVAPIPE             lavapipe's library.
// LULLWORK_FAKE_VULKAN_CARD     A name. The device takes it, and poses as a discrete card.
// LULLWORK_FAKE_VULKAN_WRONG    The shaders that compute wrongly: "all", "cooperative" for those with cooperative
//                               matrices, or N for the Nth different shader with floating-point arithmetic, from 0.
// LULLWORK_FAKE_VULKAN_LOSE     A file. Once it exists, one process deletes it, and loses its device after as many
//                               further submissions as the file says.
// LULLWORK_FAKE_VULKAN_LOG      A file that gets the line "planted" or "lost" for each fault.
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

using Spirv = std::vector<uint32_t>;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void log_fault(const char* line) { std::ofstream(variable("LULLWORK_FAKE_VULKAN_LOG"), std::ios::app) << line << '\n'; }

template <class Function>
Function lavapipe(const char* name) {
  static void* const library = dlopen(variable("LULLWORK_LAVAPIPE").c_str(), RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(library, name));
}

// These numbers come from the SPIR-V specification.
constexpr size_t header_words = 5;
constexpr size_t next_free_id = 3;
constexpr uint32_t op_ext_inst = 12;
constexpr uint32_t op_capability = 17;
constexpr uint32_t op_type_float = 22;
constexpr uint32_t op_load = 61;
constexpr uint32_t op_access_chain = 65;
constexpr uint32_t op_copy_object = 83;
constexpr uint32_t op_f_add = 129;
constexpr uint32_t op_f_sub = 131;
constexpr uint32_t op_f_mul = 133;
constexpr uint32_t op_cooperative_matrix_mul_add = 4459;
constexpr uint32_t capability_cooperative_matrix = 6022;
constexpr uint32_t glsl_unpack_unorm = 61;
constexpr uint32_t glsl_unpack_half = 62;

uint32_t first_word(size_t length, uint32_t opcode) { return static_cast<uint32_t>(length << 16) | opcode; }

struct WrongShader {
  Spirv code;
  bool is_cooperative = false;
};

// Sums become differences, products become sums, and a cooperative product adds nothing. A shader that only copies
// goes wrong too, because fp32 in memory is read doubled, and fp16 as if it were fixed-point. Integer arithmetic is
// left alone, so loops still end.
WrongShader wrong_version_of(const Spirv& code) {
  WrongShader wrong{{code.begin(), code.begin() + header_words}};
  uint32_t float_type = 0;
  std::set<uint32_t> element_pointers;
  for (std::span rest = std::span(code).subspan(header_words); !rest.empty(); rest = rest.subspan(rest[0] >> 16)) {
    Spirv words(rest.begin(), rest.begin() + (rest[0] >> 16));
    const uint32_t opcode = words[0] & 0xFFFF;
    if (opcode == op_capability && words[1] == capability_cooperative_matrix) wrong.is_cooperative = true;
    if (opcode == op_type_float && words[2] == 32) float_type = words[1];
    if (opcode == op_ext_inst && words[4] == glsl_unpack_half) words[4] = glsl_unpack_unorm;
    if (opcode == op_access_chain) element_pointers.insert(words[2]);
    if (opcode == op_load && words[1] == float_type && element_pointers.contains(words[3])) {
      const uint32_t loaded = wrong.code[next_free_id]++;
      const uint32_t result = std::exchange(words[2], loaded);
      words.insert(words.end(), {first_word(5, op_f_add), float_type, result, loaded, loaded});
    }
    if (opcode == op_f_add) words[0] = first_word(words.size(), op_f_sub);
    if (opcode == op_f_mul) words[0] = first_word(words.size(), op_f_add);
    // The operands are the result's type and id, and then A, B and C of A x B + C.
    if (opcode == op_cooperative_matrix_mul_add) words = {first_word(4, op_copy_object), words[1], words[2], words[5]};
    wrong.code.insert(wrong.code.end(), words.begin(), words.end());
  }
  return wrong;
}

size_t number_of(const Spirv& code) {
  static std::mutex mutex;
  static std::map<Spirv, size_t> numbers;
  const std::scoped_lock lock(mutex);
  return numbers.emplace(code, numbers.size()).first->second;
}

// These are lavapipe's own functions, which are the same for all of its instances and devices.
struct Real {
  PFN_vkGetDeviceProcAddr get_device_proc_addr = nullptr;
  PFN_vkGetPhysicalDeviceProperties get_properties = nullptr;
  PFN_vkGetPhysicalDeviceProperties2 get_properties_2 = nullptr;
  PFN_vkCreateShaderModule create_shader_module = nullptr;
  PFN_vkQueueSubmit submit = nullptr;
  PFN_vkQueueSubmit2 submit_2 = nullptr;
  PFN_vkQueueWaitIdle queue_wait_idle = nullptr;
  PFN_vkDeviceWaitIdle device_wait_idle = nullptr;
  PFN_vkWaitForFences wait_for_fences = nullptr;
  PFN_vkGetFenceStatus get_fence_status = nullptr;
  PFN_vkWaitSemaphores wait_semaphores = nullptr;
} real;

VkResult create_shader_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  const Spirv code(info->pCode, info->pCode + (info->codeSize / sizeof(uint32_t)));
  const WrongShader wrong = wrong_version_of(code);
  const std::string which = variable("LULLWORK_FAKE_VULKAN_WRONG");
  VkShaderModuleCreateInfo given = *info;
  if (wrong.code != code && (which == "all" || (which == "cooperative" && wrong.is_cooperative) ||
                             which == std::to_string(number_of(code)))) {
    given.pCode = wrong.code.data();
    given.codeSize = wrong.code.size() * sizeof(uint32_t);
    log_fault("planted");
  }
  return real.create_shader_module(device, &given, allocator, module);
}

void pose_as_card(VkPhysicalDeviceProperties& properties) {
  const std::string name = variable("LULLWORK_FAKE_VULKAN_CARD");
  if (name.empty()) return;
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  std::snprintf(properties.deviceName, sizeof properties.deviceName, "%s", name.c_str());
}

void get_properties(VkPhysicalDevice card, VkPhysicalDeviceProperties* properties) {
  real.get_properties(card, properties);
  pose_as_card(*properties);
}

void get_properties_2(VkPhysicalDevice card, VkPhysicalDeviceProperties2* properties) {
  real.get_properties_2(card, properties);
  pose_as_card(properties->properties);
}

std::atomic<bool> is_lost = false;

void count_submission(VkQueue queue) {
  // The count is negative until this process has claimed the file.
  static int64_t submissions_left = -1;
  const std::string file = variable("LULLWORK_FAKE_VULKAN_LOSE");
  if (int64_t count = 0; submissions_left < 0 && std::ifstream(file) >> count && std::remove(file.c_str()) == 0)
    submissions_left = count;
  if (submissions_left < 0) return;
  if (submissions_left-- > 0) return;
  // A program may free the memory of a lost device, so lavapipe must be done with it.
  real.queue_wait_idle(queue);
  is_lost = true;
  log_fault("lost");
}

template <auto Function, class... Arguments>
VkResult unless_lost(Arguments... arguments) {
  return is_lost ? VK_ERROR_DEVICE_LOST : (real.*Function)(arguments...);
}

template <auto Function, class Submission>
VkResult submit(VkQueue queue, uint32_t count, const Submission* submissions, VkFence fence) {
  count_submission(queue);
  return unless_lost<Function>(queue, count, submissions, fence);
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name);

// Saves lavapipe's function, and returns this driver's replacement for it if there is one.
PFN_vkVoidFunction intercepted(std::string_view name, PFN_vkVoidFunction theirs) {
  if (theirs == nullptr) return nullptr;
  if (name.ends_with("KHR")) name.remove_suffix(3);
  PFN_vkVoidFunction chosen = theirs;
  const auto replace = [&]<class Function>(std::string_view wanted, Function& kept,
                                           std::type_identity_t<Function> ours) {
    if (name != wanted) return;
    kept = reinterpret_cast<Function>(theirs);
    chosen = reinterpret_cast<PFN_vkVoidFunction>(ours);
  };
  replace("vkGetDeviceProcAddr", real.get_device_proc_addr, get_device_proc_addr);
  replace("vkGetPhysicalDeviceProperties", real.get_properties, get_properties);
  replace("vkGetPhysicalDeviceProperties2", real.get_properties_2, get_properties_2);
  replace("vkCreateShaderModule", real.create_shader_module, create_shader_module);
  replace("vkQueueSubmit", real.submit, submit<&Real::submit>);
  replace("vkQueueSubmit2", real.submit_2, submit<&Real::submit_2>);
  replace("vkQueueWaitIdle", real.queue_wait_idle, unless_lost<&Real::queue_wait_idle>);
  replace("vkDeviceWaitIdle", real.device_wait_idle, unless_lost<&Real::device_wait_idle>);
  replace("vkWaitForFences", real.wait_for_fences, unless_lost<&Real::wait_for_fences>);
  replace("vkGetFenceStatus", real.get_fence_status, unless_lost<&Real::get_fence_status>);
  replace("vkWaitSemaphores", real.wait_semaphores, unless_lost<&Real::wait_semaphores>);
  return chosen;
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name) {
  return intercepted(name, real.get_device_proc_addr(device, name));
}

}  // namespace

// vk_icd.h declares these three, with the loader's names for them and their parameters.
// NOLINTBEGIN(readability-identifier-naming)
VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* pVersion) {
  const auto theirs = lavapipe<PFN_vk_icdNegotiateLoaderICDInterfaceVersion>(__func__);
  // From version 7 on, the loader would ask lavapipe for its own entry points, and so go around these.
  *pVersion = std::min(*pVersion, 6U);
  return theirs == nullptr ? VK_ERROR_INCOMPATIBLE_DRIVER : theirs(pVersion);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* pName) {
  const auto theirs = lavapipe<PFN_vk_icdGetInstanceProcAddr>(__func__);
  if (theirs == nullptr || std::string_view(pName).starts_with("vk_icd")) return nullptr;
  return intercepted(pName, theirs(instance, pName));
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* pName) {
  return intercepted(pName, lavapipe<PFN_vk_icdGetPhysicalDeviceProcAddr>(__func__)(instance, pName));
}
// NOLINTEND(readability-identifier-naming)
