#include "core/methods/pipeline/staffing.h"

#include <algorithm>

namespace lullwork {

Staffing::Staffing(int64_t stages, const std::map<std::string, int64_t>& served, const std::set<std::string>& others,
                   const std::string& asker)
    : own_(served.contains(asker) ? served.at(asker) : none), servers_(stages) {
  for (const std::string& other : others) {
    if (other == asker) continue;
    const auto found = served.find(other);
    if (found == served.end() || ++servers_.at(found->second) > 1) has_spare_ = true;
  }
}

bool Staffing::may_take(int64_t stage) const {
  if (own_ == none) return servers_[stage] == std::ranges::min(servers_);
  return stage == own_ || servers_[own_] > servers_[stage] || (servers_[stage] == 0 && !has_spare_);
}

}  // namespace lullwork
