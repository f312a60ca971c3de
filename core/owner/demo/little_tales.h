// This function generates little tales from a seeded grammar. A very small model can learn to write them in minutes.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

// Returns one tale a line, until the text has at least this many bytes.
std::string little_tales(size_t bytes, uint64_t seed);

}  // namespace lullwork
