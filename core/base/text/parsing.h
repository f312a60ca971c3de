// These functions read numbers and lists that people have typed. None of them depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

// These two return nothing unless the whole text, apart from blanks around it, is one decimal number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);
// Reads a whole number that may be written as 2_000_000, 2e6 or 2M. The suffixes are K, M, B and T, in either case.
std::optional<int64_t> parse_count(std::string_view text);

// Splits the text at its commas, trims each item, and drops the empty ones.
std::vector<std::string> comma_separated(std::string_view text);

}  // namespace lullwork
