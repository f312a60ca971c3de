// Divides a device's time among projects in proportion to their shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/base/hex_id.h"

namespace lullwork {

class TimeShares {
 public:
  // Of these projects and their shares, the one that is furthest behind. There must be one.
  PublicKey next(const std::map<PublicKey, int64_t>& shares) const;
  void charge(const PublicKey& project, double seconds);

 private:
  // Old time fades, so that a project which was away for a week does not then take a week.
  std::map<PublicKey, double> recent_seconds_;
};

}  // namespace lullwork
