// These functions clean untrusted text, so that it can neither hide nor reorder the text around it.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Does what printable() does, and also removes the characters that control the direction of writing.
std::string plain_text(std::string_view text);

// Returns one trimmed line in any script, without control or invisible characters. A longer text is cut between two
// characters to fit `max_bytes`.
std::string plain_name(std::string_view text, size_t max_bytes);

}  // namespace lullwork
