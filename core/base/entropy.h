// Chance that differs from run to run, for names and waits. Not for secrets.
#pragma once

#include <cstdint>

namespace lullwork {

uint64_t fresh_number();

}  // namespace lullwork
