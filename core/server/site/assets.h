// The page's files from resources/, compiled in.
#pragma once

#include <string_view>

namespace lullwork {

extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view page_logo;

}  // namespace lullwork
