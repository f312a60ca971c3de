// This file describes a graphics card of any vendor, and declares the ways of finding cards that need no trainer.
#pragma once

#include "core/jobs/vulkan_cards.h"

namespace lullwork {

struct Gpu {
  // The index is the card's number in nvidia-smi. It means nothing for a card that NVML does not know.
  int index = 0;
  std::string name;
  // This is NVML's UUID, or else Vulkan's in the same form: "GPU-" and five groups of digits.
  std::string uuid;
  std::string driver;
  // These two are zero where the card does not report them. A capability of 86 stands for compute capability 8.6.
  int64_t memory_bytes = 0;
  int capability = 0;
  CardKind kind = CardKind::discrete;
  // These two have the same form as in VulkanCard, and are empty where no driver reports them.
  std::string pci_address;
  std::string luid;
  bool in_nvml = true;

  // Returns true if the card's readings come from the operating system, because NVML does not know the card.
  bool is_read_by_system() const {
    return !in_nvml && kind != CardKind::software && !(pci_address.empty() && luid.empty());
  }
  bool can_be_read() const { return in_nvml || is_read_by_system(); }
};

// Lists the cards that NVML knows. The list is empty where there is no working NVIDIA driver.
std::vector<Gpu> find_nvidia_gpus();

// Lists the vendors of the PC's graphics cards, even of cards without a driver. Each of "NVIDIA", "AMD" and "Intel"
// appears at most once.
std::vector<std::string> find_gpu_vendors();

}  // namespace lullwork
