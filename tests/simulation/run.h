// One run: its seed chooses the crowd and the faults, the faults stop, and the project must finish.
#pragma once

#include "tests/simulation/stage.h"
#include "tests/simulation/world.h"

namespace lullwork {

struct RunRecord {
  std::string trace;
  // Empty if every invariant held.
  std::string broken;
  Counts counts;
};

RunRecord simulate(const Stage& stage, uint64_t seed, Plant plant);

}  // namespace lullwork
