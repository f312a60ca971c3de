// This file turns PCI vendor ids into the names of the GPU vendors.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "core/base/text/text.h"

namespace lullwork {

// Each id must end in the vendor's four hexadecimal digits, as "0x10de" and "10DE" do. Unknown vendors are left out.
inline std::vector<std::string> makers_among(const std::set<std::string>& vendors) {
  constexpr std::array known = {std::pair{"10de", "NVIDIA"}, std::pair{"1002", "AMD"}, std::pair{"8086", "Intel"}};
  std::vector<std::string> makers;
  for (const auto& [number, maker] : known) {
    for (const std::string& vendor : vendors) {
      if (lower_case(vendor).ends_with(number)) makers.emplace_back(maker);
    }
  }
  return makers;
}

}  // namespace lullwork
