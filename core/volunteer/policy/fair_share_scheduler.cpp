#include "core/volunteer/policy/fair_share_scheduler.h"

#include <algorithm>
#include <cmath>

namespace lullwork {
namespace {
constexpr double decay_seconds = 4 * 3600.0;
}

PublicKey FairShareScheduler::next(const std::map<PublicKey, int64_t>& shares) const {
  const auto used_for_its_share = [&](const auto& project) {
    const auto used = recent_seconds_.find(project.first);
    return used == recent_seconds_.end() ? 0 : used->second / static_cast<double>(project.second);
  };
  return std::ranges::min_element(shares, {}, used_for_its_share)->first;
}

void FairShareScheduler::charge(const PublicKey& project, double seconds) {
  for (auto& [key, used] : recent_seconds_) used *= std::exp(-seconds / decay_seconds);
  recent_seconds_[project] += seconds;
}

}  // namespace lullwork
