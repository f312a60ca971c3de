#include "core/platform/linux/power_supplies.h"

#include <algorithm>

#include "core/platform/linux/system_files.h"

namespace lullwork {

bool PowerSupplies::read() const {
  std::vector<Path> batteries;
  bool unplugged = false;
  for (const Path& supply : folder_entries(folder_)) {
    // A supply with this scope is the battery of a mouse or a controller.
    if (read_trimmed(supply / "scope") == "Device") continue;
    const std::string type = read_trimmed(supply / "type");
    if (type == "Battery" || type == "UPS") {
      batteries.push_back(supply);
      continue;
    }
    const std::string online = read_trimmed(supply / "online");
    if (!online.empty() && online != "0") return false;
    unplugged = unplugged || (type == "Mains" && online == "0");
  }
  // The batteries are read last, because reading one is slow on many laptops.
  return std::ranges::any_of(batteries, [&](const Path& battery) {
    return read_trimmed(battery / "present") != "0" && (unplugged || read_trimmed(battery / "status") == "Discharging");
  });
}

}  // namespace lullwork
