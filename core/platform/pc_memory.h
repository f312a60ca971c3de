// How much memory this PC has.
#pragma once

#include <cstdint>

namespace lullwork {

// All that is fitted, without swap. Zero if the system does not say.
int64_t pc_memory_bytes();

}  // namespace lullwork
