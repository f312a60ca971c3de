// Compares the names of programs, which come as Linux paths, as Windows paths under Wine, or typed by hand.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

std::string_view without_folder(std::string_view path);
std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n");
bool is_windows_program(std::string_view name);

// Equal for any two names of one program.
std::string comparable_name(std::string_view name);

}  // namespace lullwork
