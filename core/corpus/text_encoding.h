// Turns a text file's bytes, however an editor saved them, into UTF-8 with plain line feeds.
#pragma once

#include <optional>
#include <string>

namespace lullwork {

// Reads UTF-8, UTF-16 with a byte order mark, and Windows-1252. Nothing, if the bytes are not text at all.
// Text that is damaged is refused, with the line at fault.
std::optional<std::string> decode_text(std::string bytes);

}  // namespace lullwork
