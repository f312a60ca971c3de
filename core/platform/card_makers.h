// Names the makers of graphics cards from their numbers on the PCI bus.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "core/base/text/text.h"

namespace lullwork {

// Each vendor ends in four hexadecimal digits.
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
