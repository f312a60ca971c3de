// This function finds the manual, either in an installed package or in a checkout of the sources.
#pragma once

#include <string>

namespace lullwork {

// Returns the path of the page with this name, such as "hosting".
std::string manual_page(const std::string& name);

}  // namespace lullwork
