// These functions compare the names of programs, which may be Linux paths, Windows paths under Wine, or typed by hand.
#pragma once

#include "core/base/text/text.h"

namespace lullwork {

std::string_view path_basename(std::string_view path);
bool is_windows_program(std::string_view name);

// Returns the same text for any two names of one program.
std::string normalised_program_name(std::string_view name);

}  // namespace lullwork
