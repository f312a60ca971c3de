// Which stages a device may work on. Changing to another costs it that stage's weights, so it does so only for a cause.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace lullwork {

class Staffing {
 public:
  // `served` has the stage that each device last worked on, and `others` are online besides the asker.
  Staffing(int64_t stages, const std::map<std::string, int64_t>& served, const std::set<std::string>& others,
           const std::string& asker);

  bool is_own(int64_t stage) const { return stage == own_; }
  bool may_take(int64_t stage) const;

 private:
  static constexpr int64_t none = -1;

  int64_t own_ = none;
  // Of each stage, without the asker.
  std::vector<int64_t> servers_;
  // Somebody else could change and leave no stage unserved.
  bool has_spare_ = false;
};

}  // namespace lullwork
