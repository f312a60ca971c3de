// This program's version, and how versions are ordered.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// As "1.2.3".
std::string this_version();
// Where people get the app. Empty in a build that was not told.
std::string download_page();

// One to three whole numbers with dots between them. Those left out are zero.
bool is_version(std::string_view text);
// Whatever is no version is older than all that are.
bool is_older(std::string_view version, std::string_view than);

}  // namespace lullwork
