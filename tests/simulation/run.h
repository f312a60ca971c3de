// In one run, a seed chooses the volunteers and the faults. After the faults have stopped, the project must finish.
#pragma once

#include "tests/simulation/fixture.h"
#include "tests/simulation/world.h"

namespace lullwork {

struct RunRecord {
  std::string trace;
  // This describes the first broken invariant, and is empty if all of them held.
  std::string broken;
  Counts counts;
};

RunRecord simulate(const Fixture& fixture, uint64_t seed, PlantedBug bug);

}  // namespace lullwork
