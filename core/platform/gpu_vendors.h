// This file turns PCI vendor ids into the names of the GPU vendors.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "core/base/text/text.h"

namespace lullwork {

// Each id must end in the vendor's four hexadecimal digits, as "0x10de" and "10DE" do. Unknown vendors are left out.
inline std::vector<std::string> vendor_names(const std::set<std::string>& vendor_ids) {
  constexpr std::array known = {std::pair{"10de", "NVIDIA"}, std::pair{"1002", "AMD"}, std::pair{"8086", "Intel"}};
  std::vector<std::string> names;
  for (const auto& [known_id, name] : known) {
    for (const std::string& id : vendor_ids) {
      if (lower_case(id).ends_with(known_id)) names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace lullwork
