// A StageAssignment decides which stages a device may work on. A device that changes stage must download that stage's
// weights, so it changes only when the pipeline needs it to.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace lullwork {

class StageAssignment {
 public:
  // `last_stages` has the stage that each device last worked on. `others` are online besides the device that asks.
  StageAssignment(int64_t stages, const std::map<std::string, int64_t>& last_stages,
                  const std::set<std::string>& others, const std::string& asker);

  bool is_own(int64_t stage) const { return stage == own_; }
  bool may_take(int64_t stage) const;

 private:
  static constexpr int64_t none = -1;

  int64_t own_ = none;
  // This counts the devices of each stage, without the one that asks.
  std::vector<int64_t> devices_;
  // True if another device could change stage without leaving its own stage empty.
  bool has_spare_ = false;
};

}  // namespace lullwork
