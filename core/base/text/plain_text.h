// Cleans the text that strangers show each other, so that it can neither hide nor reorder what stands around it.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Like printable(), and without the characters that steer the direction of writing.
std::string plain_text(std::string_view text);

// One trimmed line in any script, without control or invisible characters, and cut between characters to fit.
std::string plain_name(std::string_view text, size_t max_bytes);

}  // namespace lullwork
