// This file lists the graphics cards that Device Manager knows, even those without a driver.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lullwork {

struct DisplayCard {
  // This is the PCI vendor id, such as "10DE".
  std::string vendor;
  std::optional<unsigned> pci_bus;
  // Windows' performance counters name the card by its LUID, which changes whenever its driver starts.
  std::optional<uint64_t> luid;
};

std::vector<DisplayCard> display_cards();

}  // namespace lullwork
