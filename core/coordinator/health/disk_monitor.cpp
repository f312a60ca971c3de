#include "core/coordinator/health/disk_monitor.h"

#include "core/base/text/text.h"

namespace lullwork {

bool DiskMonitor::check() {
  const int64_t free_bytes = rules_.free_bytes();
  const bool full = free_bytes < rules_.min_free_bytes;
  if (full == is_full_) return false;
  is_full_ = full;
  log_(full ? formatted("The project is paused until its disk has {} free. It has {}.", as_size(rules_.min_free_bytes),
                        as_size(free_bytes))
            : "The disk has room again.");
  return true;
}

}  // namespace lullwork
