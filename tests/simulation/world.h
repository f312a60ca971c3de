// The World holds what all parts of one run share: the time, the random numbers and the trace.
#pragma once

#include <map>
#include <string>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "tests/simulation/scheduler.h"

namespace lullwork {

// These bugs are put in on purpose, to show that the invariants catch them.
enum class PlantedBug : uint8_t { none, unsynced_blobs, unsynced_databases, double_credit };

using Counts = std::map<std::string, int64_t>;

struct World {
  bool happens(double probability) { return random.uniform() < probability; }
  double between(double least, double most) { return least + ((most - least) * random.uniform()); }
  void note(const std::string& who, const std::string& line) {
    trace += formatted("{:9.3f} {}: {}\n", scheduler.now(), who, line);
  }
  // Only the first broken invariant is reported, but the trace shows them all.
  void break_invariant(const std::string& how) {
    if (broken.empty()) broken = how;
    note("BROKEN", how);
  }

  Random random;
  PlantedBug bug = PlantedBug::none;
  // No new fault happens once this is true.
  bool faults_stopped = false;
  std::stop_source end;
  std::string trace;
  std::string broken;
  Counts counts;
  // This is the text of /healthz, which names the blobs that the server has lost.
  std::string health;
  Scheduler scheduler;
};

}  // namespace lullwork
