// This file finds the graphics cards on the PCI bus, which works without a driver.
#include "core/platform/card_makers.h"

#include "core/platform/gpus.h"
#include "core/platform/linux/surroundings.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {

std::vector<std::string> find_card_makers(const Path& pci_devices) {
  constexpr std::string_view display_class = "0x03";
  std::set<std::string> vendors;
  for (const Path& device : folder_entries(pci_devices)) {
    if (file_word(device / "class").starts_with(display_class)) vendors.insert(file_word(device / "vendor"));
  }
  return makers_among(vendors);
}

std::vector<std::string> find_card_makers() { return find_card_makers("/sys/bus/pci/devices"); }

}  // namespace lullwork
