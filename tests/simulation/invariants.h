// The invariants must hold at the end of a run. They are checked against what the disks have kept.
#pragma once

#include "tests/simulation/fixture.h"
#include "tests/simulation/world.h"

namespace lullwork {

// Throws an Error that describes the first invariant that is broken.
void check_invariants(const Fixture& fixture, int volunteers, const std::vector<std::string>& receipts,
                      const DiskImage& before_rot, Counts& counts);

}  // namespace lullwork
