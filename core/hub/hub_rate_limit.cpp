#include "core/hub/hub_rate_limit.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

std::optional<int64_t> number_in(std::string_view text) {
  const std::string digits(trimmed(text));
  const char* const end = digits.data() + digits.size();
  uint32_t number = 0;
  if (std::from_chars(digits.data(), end, number) != std::from_chars_result{end, std::errc()}) return std::nullopt;
  return number;
}

std::optional<int64_t> parameter_of(std::string_view quota, std::string_view name) {
  for (const auto part : std::views::split(quota, ';')) {
    const std::string_view parameter(part.begin(), part.end());
    const size_t equals = parameter.find('=');
    if (equals != std::string_view::npos && trimmed(parameter.substr(0, equals)) == name)
      return number_in(parameter.substr(equals + 1));
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> rate_limit_seconds(const WebResponse& answer) {
  if (answer.status != 429) return std::nullopt;
  const std::string quotas = answer.header("ratelimit");
  std::optional<int64_t> longest;
  for (const auto part : std::views::split(quotas, ',')) {
    const std::string_view quota(part.begin(), part.end());
    if (parameter_of(quota, "r") == 0) longest = std::max(longest, parameter_of(quota, "t"));
  }
  return longest ? longest : number_in(answer.header("retry-after"));
}

}  // namespace lullwork
