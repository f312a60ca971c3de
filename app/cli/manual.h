// Finds the manual, which a package carries and a checkout has.
#pragma once

#include <string>

namespace lullwork {

// Its file, such as that of "hosting".
std::string manual_page(const std::string& name);

}  // namespace lullwork
