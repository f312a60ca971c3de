// These helpers describe cards as their Vulkan drivers would list them.
#pragma once

#include "core/jobs/vulkan_cards.h"

namespace lullwork {

// The card's UUID is the digit repeated 32 times.
inline VulkanCard listed_card(int index, const std::string& name, char digit, const std::string& pci_address,
                              CardKind kind = CardKind::discrete) {
  return {.index = index,
          .name = name,
          .kind = kind,
          .uuid = std::string(32, digit),
          .pci_address = pci_address,
          .driver = "Mesa 26.2",
          .memory_bytes = int64_t{16} << 30,
          .free_bytes = int64_t{15} << 30};
}

// Returns the key under which settings and readings know that card.
inline std::string listed_key(char digit) {
  std::string key = "GPU";
  for (const size_t length : {8U, 4U, 4U, 4U, 12U}) key += "-" + std::string(length, digit);
  return key;
}

}  // namespace lullwork
