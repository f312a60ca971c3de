// Little tales from a seeded grammar: text that a very small model can learn to write in minutes.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

// One tale a line, until there are at least this many bytes.
std::string little_tales(size_t bytes, uint64_t seed);

}  // namespace lullwork
