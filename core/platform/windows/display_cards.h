// The graphics cards as Device Manager knows them, driver or no driver.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lullwork {

struct DisplayCard {
  // Such as "10DE".
  std::string vendor;
  std::optional<unsigned> pci_bus;
  // By which Windows' counters name it. It changes when its driver starts.
  std::optional<uint64_t> luid;
};

std::vector<DisplayCard> display_cards();

}  // namespace lullwork
