// This file tells how much memory the PC has.
#pragma once

#include <cstdint>

namespace lullwork {

// Returns the size of the physical memory, without swap. It returns zero if the system does not report it.
int64_t pc_memory_bytes();

}  // namespace lullwork
