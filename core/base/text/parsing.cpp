#include "core/base/text/parsing.h"

#include <algorithm>
#include <charconv>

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
