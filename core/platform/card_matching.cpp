// This file merges what NVML and the Vulkan drivers report into one entry for each card.
#include <algorithm>

#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/platform/cuda_requirements.h"
#include "core/platform/devices.h"

namespace lullwork {
namespace {

// A PhysicalCard holds the entries of all the drivers that list one card.
struct PhysicalCard {
  std::optional<Gpu> nvidia;
  std::vector<VulkanCard> vulkan;
};

// The key has the form of NVML's UUIDs, so that an NVIDIA card keeps its settings even while NVML is missing.
std::string key_of(const VulkanCard& card) {
  std::string key = lower_case(card.uuid);
  for (const size_t position : {20U, 16U, 12U, 8U}) key.insert(std::min(position, key.size()), "-");
  return "GPU-" + key;
}

// Two drivers may give one card different UUIDs, and one driver may give two cards the same UUID. The LUID and the PCI
// address are therefore compared first.
bool is_same_card(const VulkanCard& a, const VulkanCard& b) {
  if ((a.kind == CardKind::software) != (b.kind == CardKind::software)) return false;
  if (!a.luid.empty() && !b.luid.empty()) return a.luid == b.luid;
  if (!a.pci_address.empty() && !b.pci_address.empty()) return a.pci_address == b.pci_address;
  return a.uuid == b.uuid;
}

bool is_same_card(const PhysicalCard& card, const VulkanCard& listed) {
  if (const std::optional<Gpu>& gpu = card.nvidia; gpu && listed.kind != CardKind::software) {
    if (lower_case(gpu->uuid) == lower_case(key_of(listed))) return true;
    if (!gpu->pci_address.empty() && gpu->pci_address == listed.pci_address) return true;
  }
  return std::ranges::any_of(card.vulkan, [&](const VulkanCard& known) { return is_same_card(known, listed); });
}

// Dozen translates Vulkan to Direct3D 12, so the vendor's own driver is preferred to it.
bool is_translated(const VulkanCard& card) { return lower_case(card.driver).find("dozen") != std::string::npos; }

std::vector<PhysicalCard> match_cards(const std::vector<Gpu>& nvidia_gpus, std::vector<VulkanCard> vulkan_cards) {
  std::vector<PhysicalCard> cards;
  cards.reserve(nvidia_gpus.size() + vulkan_cards.size());
  for (const Gpu& gpu : nvidia_gpus) cards.push_back({gpu});
  std::ranges::stable_partition(vulkan_cards, std::not_fn(is_translated));
  for (VulkanCard& listed : vulkan_cards) {
    listed.pci_address = lower_case(listed.pci_address);
    auto card = std::ranges::find_if(cards, [&](const PhysicalCard& known) { return is_same_card(known, listed); });
    if (card == cards.end()) card = cards.emplace(cards.end());
    card->vulkan.push_back(listed);
  }
  return cards;
}

Gpu gpu_of(const PhysicalCard& card) {
  if (card.vulkan.empty()) return card.nvidia.value_or(Gpu());
  const auto usable = std::ranges::find(card.vulkan, "", &VulkanCard::problem);
  const VulkanCard& first = usable != card.vulkan.end() ? *usable : card.vulkan.front();
  Gpu gpu = card.nvidia.value_or(Gpu{.name = printable(first.name),
                                     .uuid = key_of(first),
                                     .driver = printable(first.driver),
                                     .kind = first.kind,
                                     .in_nvml = false});
  if (gpu.memory_bytes == 0) gpu.memory_bytes = first.memory_bytes;
  for (const VulkanCard& listed : card.vulkan) {
    if (gpu.pci_address.empty()) gpu.pci_address = listed.pci_address;
    if (gpu.luid.empty()) gpu.luid = listed.luid;
  }
  return gpu;
}

std::string cuda_problem(const Gpu& gpu, bool trainer_has_cuda) {
  if (is_too_old_for_cuda(gpu))
    return translate("platform", "It is too old for CUDA, which needs a GTX 16 or newer.").text();
  if (has_old_cuda_driver(gpu)) {
    return translate("platform", "Its driver is version {0}, and CUDA needs {1} or later.")
        .with(gpu.driver, min_cuda_driver);
  }
  if (trainer_has_cuda) return "";
  return translate("platform",
                   "This Lullwork was built without CUDA. The package named lullwork has it, and on Windows the "
                   "download named lullwork-cuda.")
      .text();
}

// Tells the user of an NVIDIA card that trains through Vulkan how to get CUDA, or returns "" if the card is too old.
std::string cuda_advice(const Gpu& gpu, bool trainer_has_cuda) {
  if (is_too_old_for_cuda(gpu)) return "";
  if (trainer_has_cuda) {
    return translate("platform", "With NVIDIA's driver {} or later, this card trains through CUDA, the faster way.")
        .with(min_cuda_driver);
  }
  return translate("platform",
                   "The larger package, named lullwork, trains on this card through CUDA, the faster way. It needs "
                   "NVIDIA's driver {} or later. On Windows, it is the download named lullwork-cuda.")
      .with(min_cuda_driver);
}

// The trainer is given the card's UUID, which stays valid when the cards are renumbered. It is given the index instead
// if an earlier card has the same UUID.
DeviceBackend vulkan_backend(const VulkanCard& listed, const std::vector<VulkanCard>& all) {
  const bool is_first = std::ranges::find(all, listed.uuid, &VulkanCard::uuid)->index == listed.index;
  return {formatted("vulkan:{}", listed.index),
          {TrainerDevice::Api::vulkan, is_first ? listed.uuid : std::to_string(listed.index)},
          printable(listed.problem),
          key_of(listed)};
}

DeviceInfo describe_card(const PhysicalCard& card, bool trainer_has_cuda, const std::vector<VulkanCard>& all) {
  const Gpu gpu = gpu_of(card);
  DeviceInfo device{.name = gpu.name, .gpu = gpu};
  if (card.nvidia) {
    device.backends.push_back({formatted("cuda:{}", gpu.index),
                               {TrainerDevice::Api::cuda, gpu.uuid},
                               cuda_problem(gpu, trainer_has_cuda),
                               gpu.uuid});
  }
  for (const VulkanCard& listed : card.vulkan) device.backends.push_back(vulkan_backend(listed, all));
  std::ranges::stable_partition(device.backends, [](const DeviceBackend& backend) { return backend.problem.empty(); });
  const DeviceBackend& first = device.backends.front();
  device.id = first.id;
  device.problem = first.problem;
  if (!card.nvidia) return device;
  if (!device.usable()) {
    device.problem += " " + (card.vulkan.empty() ? translate("platform", "No Vulkan driver was found for it.").text()
                                                 : device.backends.at(1).problem);
  } else if (first.device.api == TrainerDevice::Api::vulkan) {
    device.advice = cuda_advice(gpu, trainer_has_cuda);
  }
  return device;
}

// Cards that share a UUID still need a setting each, so the later one's key gets a suffix.
void make_key_unique(DeviceInfo& device, const std::vector<DeviceInfo>& earlier) {
  if (!device.gpu || std::ranges::find(earlier, device.key(), &DeviceInfo::key) == earlier.end()) return;
  const std::string suffix = "-" + (device.gpu->pci_address.empty() ? device.id : device.gpu->pci_address);
  device.gpu->uuid += suffix;
  for (DeviceBackend& backend : device.backends) backend.key += suffix;
}

}  // namespace

std::vector<DeviceInfo> describe_devices(const std::vector<Gpu>& nvidia_gpus, bool trainer_has_cuda,
                                         const std::vector<VulkanCard>& vulkan_cards) {
  std::vector<DeviceInfo> devices;
  for (const PhysicalCard& card : match_cards(nvidia_gpus, vulkan_cards)) {
    DeviceInfo device = describe_card(card, trainer_has_cuda, vulkan_cards);
    make_key_unique(device, devices);
    devices.push_back(std::move(device));
  }
  const int cores = usable_cores();
  devices.push_back({.id = "cpu",
                     .name = cores == 1 ? translate("platform", "CPU, 1 core").text()
                                        : translate("platform", "CPU, {} cores").with(cores),
                     .backends = {{.id = "cpu", .key = "cpu"}}});
  return devices;
}

}  // namespace lullwork
