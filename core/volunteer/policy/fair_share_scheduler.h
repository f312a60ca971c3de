// A FairShareScheduler divides a device's time among projects in proportion to their shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/base/hex_id.h"

namespace lullwork {

class FairShareScheduler {
 public:
  // Returns the project that is furthest behind its share. `shares` must not be empty.
  PublicKey next(const std::map<PublicKey, int64_t>& shares) const;
  void charge(const PublicKey& project, double seconds);

 private:
  // These times decay, so that a project which was away for a week does not then take the device for a week.
  std::map<PublicKey, double> recent_seconds_;
};

}  // namespace lullwork
