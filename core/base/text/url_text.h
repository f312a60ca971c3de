// This function percent-encodes text for use in a URL.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Letters, digits, "-._~" and the characters in `keep` stay as they are.
std::string url_escaped(std::string_view text, std::string_view keep = "");

}  // namespace lullwork
