// The DiskMonitor notices when the project's disk fills up, and when it has room again.
#pragma once

#include "core/base/log.h"
#include "core/coordinator/health/disk_rules.h"

namespace lullwork {

class DiskMonitor {
 public:
  DiskMonitor(const DiskRules& rules, const Log& log) : rules_(rules), log_(log) {}

  // Measures the free space. Returns true if is_full() has changed.
  bool check();
  bool is_full() const { return is_full_; }

 private:
  const DiskRules& rules_;
  const Log& log_;
  bool is_full_ = false;
};

}  // namespace lullwork
