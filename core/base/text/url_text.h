// Text as a part of a URL.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Leaves only letters, digits and "-._~" as they are, and what is in `keep`.
std::string url_escaped(std::string_view text, std::string_view keep = "");

}  // namespace lullwork
