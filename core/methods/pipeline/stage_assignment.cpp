#include "core/methods/pipeline/stage_assignment.h"

#include <algorithm>

namespace lullwork {

StageAssignment::StageAssignment(int64_t stages, const std::map<std::string, int64_t>& last_stages,
                                 const std::set<std::string>& others, const std::string& asker)
    : own_(last_stages.contains(asker) ? last_stages.at(asker) : none), devices_(stages) {
  for (const std::string& other : others) {
    if (other == asker) continue;
    const auto found = last_stages.find(other);
    if (found == last_stages.end() || ++devices_.at(found->second) > 1) has_spare_ = true;
  }
}

bool StageAssignment::may_take(int64_t stage) const {
  if (own_ == none) return devices_[stage] == std::ranges::min(devices_);
  return stage == own_ || devices_[own_] > devices_[stage] || (devices_[stage] == 0 && !has_spare_);
}

}  // namespace lullwork
