// This random number differs from run to run, which suits file names and retry delays. Do not use it for secrets.
#pragma once

#include <cstdint>

namespace lullwork {

uint64_t fresh_random_number();

}  // namespace lullwork
