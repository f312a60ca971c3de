// These functions give this program's version and compare versions.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Returns a version such as "1.2.3".
std::string this_version();
// Returns the page where people get the app. It is empty if the build did not set one.
std::string download_page();
// These return the addresses of the project list that comes with the app, and of the file that names the latest
// release. Each is empty if the build did not set it.
std::string built_in_project_list();
std::string version_file_address();

// A version is one to three whole numbers with dots between them. Numbers that are left out count as zero.
bool is_version(std::string_view text);
// Text that is not a version counts as older than every version.
bool is_older(std::string_view version, std::string_view than);

}  // namespace lullwork
