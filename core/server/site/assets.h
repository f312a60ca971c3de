// These are the public page's files from resources/, which the build compiles in.
#pragma once

#include <string_view>

namespace lullwork {

extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view page_logo;

}  // namespace lullwork
