// Puts strangers' text into a page as text.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// For an element's content, or an attribute's in quotes. Characters that steer the direction of writing are dropped.
std::string escaped(std::string_view text);

// Escaped, and unable to reorder what stands around it.
std::string isolated(std::string_view name);

}  // namespace lullwork
