// ProcessProbe finds Steam's games and the user's listed programs among the running processes.
#pragma once

#include <unordered_map>

#include "core/base/clock.h"
#include "core/platform/linux/processes.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

// The probe reads a process in full only when the process is new or has changed its name.
class ProcessProbe {
 public:
  // For `startup_seconds` after a process appears, every scan checks whether it has become another program.
  explicit ProcessProbe(double startup_seconds = 5) : startup_seconds_(startup_seconds) {}
  std::vector<DetectedGame> read(const std::vector<std::string>& listed);

 private:
  struct CachedProcess {
    uint64_t inode = 0;
    ProcessInfo process;
    // These are the numbers of the scans that last saw the process, and that last found it new or changed.
    int64_t seen_in_scan = 0;
    int64_t changed_in_scan = 0;
    // This time is in seconds on the probe's clock.
    double startup_end = 0;
    bool was_game = false;
  };

  void scan();
  bool has_changed(const ProcessEntry& entry, const CachedProcess& cached, double now) const;

  double startup_seconds_;
  Stopwatch clock_;
  std::unordered_map<int64_t, CachedProcess> cache_;
  int64_t scans_ = 0;
};

}  // namespace lullwork
