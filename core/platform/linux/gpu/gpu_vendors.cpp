// This file finds the graphics cards on the PCI bus, which works without a driver.
#include "core/platform/gpu_vendors.h"

#include "core/platform/gpus.h"
#include "core/platform/linux/probe_config.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {

std::vector<std::string> find_gpu_vendors(const Path& pci_devices) {
  constexpr std::string_view display_class = "0x03";
  std::set<std::string> vendors;
  for (const Path& device : folder_entries(pci_devices)) {
    if (read_trimmed(device / "class").starts_with(display_class)) vendors.insert(read_trimmed(device / "vendor"));
  }
  return vendor_names(vendors);
}

std::vector<std::string> find_gpu_vendors() { return find_gpu_vendors("/sys/bus/pci/devices"); }

}  // namespace lullwork
