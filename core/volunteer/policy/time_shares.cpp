#include "core/volunteer/policy/time_shares.h"

#include <algorithm>
#include <cmath>

namespace lullwork {
namespace {
constexpr double memory_seconds = 4 * 3600.0;
}

std::string TimeShares::next(const std::map<std::string, int64_t>& shares) const {
  const auto used_for_its_share = [&](const auto& project) {
    const auto used = recent_seconds_.find(project.first);
    return used == recent_seconds_.end() ? 0 : used->second / static_cast<double>(project.second);
  };
  return std::ranges::min_element(shares, {}, used_for_its_share)->first;
}

void TimeShares::charge(const std::string& project, double seconds) {
  for (auto& [key, used] : recent_seconds_) used *= std::exp(-seconds / memory_seconds);
  recent_seconds_[project] += seconds;
}

}  // namespace lullwork
