// These functions read environment variables.
#pragma once

#include <initializer_list>
#include <string>

namespace lullwork {

// Returns an empty string if the variable is not set.
std::string environment_variable(const char* name);

// Returns the trimmed value of the first of these variables that is not blank, or else an empty string.
std::string first_environment_variable(std::initializer_list<const char*> names);

}  // namespace lullwork
