// Finds graphics cards on the PCI bus, which needs no driver.
#include <array>
#include <set>

#include "core/platform/gpus.h"
#include "core/platform/linux/surroundings.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {

std::vector<std::string> find_card_makers(const Path& pci_devices) {
  constexpr std::string_view display_class = "0x03";
  constexpr std::array known = {std::pair{"0x10de", "NVIDIA"}, std::pair{"0x1002", "AMD"},
                                std::pair{"0x8086", "Intel"}};
  std::set<std::string> vendors;
  for (const Path& device : folder_entries(pci_devices)) {
    if (file_word(device / "class").starts_with(display_class)) vendors.insert(file_word(device / "vendor"));
  }
  std::vector<std::string> makers;
  for (const auto& [vendor, maker] : known) {
    if (vendors.contains(vendor)) makers.emplace_back(maker);
  }
  return makers;
}

std::vector<std::string> find_card_makers() { return find_card_makers("/sys/bus/pci/devices"); }

}  // namespace lullwork
