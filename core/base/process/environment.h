// The environment's variables.
#pragma once

#include <initializer_list>
#include <string>

namespace lullwork {

// Empty if it is not set.
std::string environment_variable(const char* name);

// Of the first that is not blank, without the space around it.
std::string first_variable(std::initializer_list<const char*> names);

}  // namespace lullwork
