#include "core/base/process/environment.h"

#include <cstdlib>

#include "core/base/text/text.h"

namespace lullwork {

std::string environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string first_environment_variable(std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (const std::string value = environment_variable(name); !trimmed(value).empty())
      return std::string(trimmed(value));
  }
  return {};
}

}  // namespace lullwork
