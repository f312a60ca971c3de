#include "core/engine/vulkan/vulkan_device.h"

#include <algorithm>

#include "core/base/process/environment.h"
#include "core/engine/vulkan/vulkan_backend.h"

namespace lullwork {
namespace {

using vulkan::PhysicalDevice;

// A software driver gains nothing from more, and the speed probe has to time two whole micro-batches.
constexpr int64_t software_micro_batch_tokens = 512;

// Returns an empty path where the system names no place for caches.
Path tuning_folder() {
  if (const Path cache = environment_variable("XDG_CACHE_HOME"); cache.is_absolute()) return cache / "lullwork/vulkan";
#ifdef _WIN32
  const Path local = environment_variable("LOCALAPPDATA");
  return local.empty() ? local : local / "Lullwork/cache/vulkan";
#else
  const Path home = environment_variable("HOME");
  return home.empty() ? home : home / ".cache/lullwork/vulkan";
#endif
}

PhysicalDevice find_named(const vulkan::Instance& instance, const std::string& which) {
  const std::vector<PhysicalDevice> devices = find_physical_devices(instance);
  const auto found = std::ranges::find_if(devices, [&](const PhysicalDevice& device) {
    return device.card.uuid == which || std::to_string(device.card.index) == which;
  });
  if (found == devices.end()) fail("Vulkan finds {} devices, and vulkan:{} is none of them.", devices.size(), which);
  if (!found->card.problem.empty()) fail("{} cannot train. {}", found->card.name, found->card.problem);
  return *found;
}

std::string details_of(const vulkan::Context& context) {
  const PhysicalDevice& device = context.physical();
  const std::optional<vulkan::CooperativeShape>& shape = device.cooperative;
  return formatted(
      "Vulkan, {}, {}, subgroups of {}, {}, a queue of {} priority", device.card.driver,
      as_size(device.card.memory_bytes), device.subgroup_size,
      shape ? formatted("cooperative matrices of {}x{}x{}", shape->m, shape->n, shape->k) : "no cooperative matrices",
      context.has_low_priority() ? "low" : "normal");
}

}  // namespace

std::vector<VulkanCard> find_vulkan_cards() {
  std::vector<VulkanCard> cards;
  if (const std::shared_ptr<const vulkan::Instance> instance = vulkan::open_instance()) {
    for (const PhysicalDevice& device : find_physical_devices(*instance)) cards.push_back(device.card);
  }
  return cards;
}

Device open_vulkan(const std::string& which, const DeviceOptions& options, vulkan::Shaders shaders) {
  const std::shared_ptr<const vulkan::Instance> instance = vulkan::open_instance();
  if (!instance)
    fail("This PC has no Vulkan driver, so it cannot use vulkan:{}. Install the card's own driver.", which);
  const PhysicalDevice physical = find_named(*instance, which);
  const Precision precision = options.precision.value_or(Precision::fp16);
  if (options.cooperative && !physical.cooperative) fail("{} has no cooperative matrices.", physical.card.name);
  if (options.cooperative && precision != Precision::fp16)
    fail<UsageError>("Cooperative matrices compute only in fp16.");

  const auto context =
      std::make_shared<const vulkan::Context>(instance, physical, physical.cooperative && !options.plain);
  const bool is_software = physical.card.kind == CardKind::software;
  // The logits are one tensor, of up to 4 bytes each, and the driver limits a tensor's size.
  const int64_t max_logits = physical.limits.maxStorageBufferRange / 4;
  return {.backend = std::make_shared<vulkan::VulkanBackend>(context, options, shaders, tuning_folder()),
          .name = physical.card.name,
          .details = details_of(*context),
          .is_gpu = true,
          .is_software = is_software,
          .precision = precision,
          .micro_batch_tokens = is_software ? software_micro_batch_tokens : gpu_micro_batch_tokens,
          .max_logits = std::min(is_software ? cpu_logits : gpu_logits, max_logits)};
}

}  // namespace lullwork
