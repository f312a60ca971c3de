// This generates repeatable text for tests from a seed.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

// Returns sentences made of a few words, so that a model has something to learn.
std::string made_up_text(size_t bytes, uint64_t seed = 0);

}  // namespace lullwork
