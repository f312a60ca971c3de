// ManualStarts lists the projects that the user has started by hand. Each trains for an hour even while the PC is in
// use.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "core/base/hex_id.h"

namespace lullwork {

// Any thread may use this class. Times are seconds on any one clock. Nothing is saved, so a restart ends every such
// hour.
class ManualStarts {
 public:
  void start(const PublicKey& project, double now);
  void end(const PublicKey& project);
  // The minutes are rounded up. A project whose hour is over is left out.
  std::map<PublicKey, int64_t> minutes_left(double now) const;

 private:
  mutable std::mutex mutex_;
  std::map<PublicKey, double> ends_;
};

}  // namespace lullwork
