// These functions build and clean text for people to read.
#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

std::string formatted_from_args(std::string_view pattern, std::format_args args);

// Works like std::format, but its machinery is compiled once instead of in every file.
template <class... Args>
std::string formatted(std::format_string<const Args&...> pattern, const Args&... args) {
  return formatted_from_args(pattern.get(), std::make_format_args(args...));
}

// Writes 2048000 as "2,048,000".
std::string with_commas(int64_t number);

// Writes 1500000 as "1.5 MB".
std::string as_size(int64_t bytes);

// Removes the unwanted characters from both ends.
std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n");

// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

// Returns the length in bytes of the text's first character, or 0 if that is not well-formed UTF-8.
size_t utf8_character_length(std::string_view text);

void append_utf8(std::string& text, char32_t code_point);

// Replaces malformed bytes and control characters, so that untrusted text cannot control a terminal. Line breaks and
// tabs stay.
std::string printable(std::string_view text);

}  // namespace lullwork
