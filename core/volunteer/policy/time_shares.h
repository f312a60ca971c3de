// Divides a device's time among projects in proportion to their shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace lullwork {

class TimeShares {
 public:
  // Of these projects and their shares, the one that is furthest behind. There must be one.
  std::string next(const std::map<std::string, int64_t>& shares) const;
  void charge(const std::string& project, double seconds);

 private:
  // Old time fades, so that a project which was away for a week does not then take a week.
  std::map<std::string, double> recent_seconds_;
};

}  // namespace lullwork
