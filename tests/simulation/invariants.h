// What must hold once a run is over, read from what the disks kept.
#pragma once

#include "tests/simulation/stage.h"
#include "tests/simulation/world.h"

namespace lullwork {

// Throws an Error that names the first one which is broken.
void check_invariants(const Stage& stage, int volunteers, const std::vector<std::string>& receipts,
                      const DiskImage& before_rot, Counts& counts);

}  // namespace lullwork
