#include "core/base/text/parsing.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  const std::string digits(trimmed(text));
  const char* const end = digits.data() + digits.size();
  Number number{};
  if (std::from_chars(digits.data(), end, number) != std::from_chars_result{end, std::errc()}) return std::nullopt;
  return number;
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text) { return parse_whole_text<int64_t>(text); }

std::optional<double> parse_real(std::string_view text) { return parse_whole_text<double>(text); }

std::optional<int64_t> parse_count(std::string_view text) {
  std::string word = lower_case(trimmed(text));
  std::erase(word, '_');
  if (const std::optional<int64_t> integer = parse_integer(word)) return integer;
  // As an exponent, the suffix is applied without rounding: 4.1 * 1e6 is not a whole number in binary.
  if (const size_t suffix = word.empty() ? std::string::npos : std::string_view("kmbt").find(word.back());
      suffix != std::string::npos)
    word.replace(word.size() - 1, 1, formatted("e{}", 3 * (suffix + 1)));
  const std::optional<double> number = parse_real(word);
  if (!number || !(std::abs(*number) < 9e15) || *number != std::floor(*number)) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::vector<std::string> comma_separated(std::string_view text) {
  std::vector<std::string> items;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (const std::string_view item = trimmed(text.substr(start, end - start)); !item.empty()) items.emplace_back(item);
    start = end + 1;
  }
  return items;
}

}  // namespace lullwork
