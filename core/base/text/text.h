// Builds and cleans text for people to read.
#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

std::string formatted_from_args(std::string_view pattern, std::format_args args);

// std::format with its machinery compiled once, rather than in every file.
template <class... Args>
std::string formatted(std::format_string<const Args&...> pattern, const Args&... args) {
  return formatted_from_args(pattern.get(), std::make_format_args(args...));
}

// 2048000 -> "2,048,000"
std::string with_commas(int64_t number);

// 1500000 -> "1.5 MB"
std::string as_size(int64_t bytes);

// Without these characters at either end.
std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n");

// Of ASCII letters alone, whatever the locale.
std::string lower_case(std::string_view text);

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

// The bytes in the well-formed UTF-8 character that opens the text, or 0 if none does.
size_t utf8_character_length(std::string_view text);

void append_utf8(std::string& text, char32_t code_point);

// Replaces malformed bytes and control characters, so that a stranger's text cannot steer a terminal.
// Line breaks and tabs stay.
std::string printable(std::string_view text);

}  // namespace lullwork
