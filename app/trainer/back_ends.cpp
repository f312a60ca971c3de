#include "app/trainer/back_ends.h"

#include <charconv>

#include "core/engine/reference/reference_device.h"
#ifdef LULLWORK_TORCH
#include "core/engine/torch/torch_device.h"
#endif
#ifdef LULLWORK_VULKAN
#include "core/engine/vulkan/vulkan_device.h"
#endif

namespace lullwork {
namespace {

#ifdef LULLWORK_TORCH
Device open_cpu(const DeviceOptions& options) { return open_torch_cpu(options); }
#else
int cpu_threads = 1;

Device open_cpu(const DeviceOptions& options) { return open_reference_cpu(options, cpu_threads); }

void set_torch_threads(int threads) { cpu_threads = threads; }

bool built_with_cuda() { return false; }

int cuda_device_count() { return 0; }

std::string torch_libraries() { return "no libtorch"; }

Device open_cuda(int index, const DeviceOptions& /*options*/) {
  fail(
      "This trainer has no CUDA, so it cannot use cuda:{}. Use vulkan:N, or install the package named lullwork (on "
      "Windows, lullwork-cuda).",
      index);
}
#endif

#ifdef LULLWORK_VULKAN
constexpr const char* about_vulkan = "with Vulkan";
#else
constexpr const char* about_vulkan = "without Vulkan";

std::vector<VulkanCard> find_vulkan_cards() { return {}; }

Device open_vulkan(const std::string& /*which*/, const DeviceOptions& /*options*/) {
  fail("This trainer was built without Vulkan. Use lullwork-trainer-vulkan.");
}
#endif

}  // namespace

void set_cpu_threads(int threads) { set_torch_threads(threads); }

Device open_device(const std::string& name, const DeviceOptions& options) {
  if (name == "cpu") return open_cpu(options);
  const std::string which = name.substr(name.find(':') + 1);
  if (name.starts_with("vulkan:") && !which.empty()) return open_vulkan(which, options);
  if (name.starts_with("cuda:")) {
    int index = -1;
    const char* const end = which.data() + which.size();
    if (std::from_chars(which.data(), end, index).ptr == end && index >= 0) return open_cuda(index, options);
  }
  fail<UsageError>("There is no device \"{}\". Use cpu, cuda:N or vulkan:N.", name);
}

std::vector<std::string> device_names() {
  std::vector<std::string> names = {"cpu"};
  for (int index = 0; index < cuda_device_count(); ++index) names.push_back(formatted("cuda:{}", index));
  for (const VulkanCard& card : find_vulkan_cards()) {
    if (card.kind != CardKind::software && card.problem.empty()) names.push_back(formatted("vulkan:{}", card.index));
  }
  return names;
}

std::vector<VulkanCard> vulkan_cards() { return find_vulkan_cards(); }

bool has_cuda() { return built_with_cuda(); }

std::string describe_back_ends() {
  return formatted("{}, built {} CUDA and {}", torch_libraries(), has_cuda() ? "with" : "without", about_vulkan);
}

}  // namespace lullwork
