// What all parts of one simulated run share: its time, its chance, and the record of what happened.
#pragma once

#include <map>
#include <string>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "tests/simulation/scheduler.h"

namespace lullwork {

// A bug that is put in on purpose, to show that the invariants catch it.
enum class Plant : uint8_t { none, unsynced_blobs, unsynced_databases, double_credit };

using Counts = std::map<std::string, int64_t>;

struct World {
  bool happens(double probability) { return chance.uniform() < probability; }
  double between(double least, double most) { return least + ((most - least) * chance.uniform()); }
  void note(const std::string& who, const std::string& line) {
    trace += formatted("{:9.3f} {}: {}\n", scheduler.now(), who, line);
  }
  // The first one counts.
  void break_invariant(const std::string& how) {
    if (broken.empty()) broken = how;
    note("BROKEN", how);
  }

  Random chance;
  Plant plant = Plant::none;
  // Once it is, no new fault happens.
  bool is_calm = false;
  std::stop_source end;
  std::string trace;
  std::string broken;
  Counts counts;
  // The blobs that the server last named as lost, in the words of /healthz.
  std::string health;
  Scheduler scheduler;
};

}  // namespace lullwork
