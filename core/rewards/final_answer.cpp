#include "core/rewards/final_answer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/text/text.h"
#include "core/rewards/regex.h"

namespace lullwork {
namespace {

// A minus sign counts unless it follows a word or a number, where it is a hyphen or a subtraction.
constexpr std::string_view number_syntax =
    R"((?:(?<![\w)])[-\x{2212}]\$?)?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:/\d+|[eE][-+]?\d+)?)";

std::optional<std::string_view> last_box(std::string_view text) {
  constexpr std::string_view opening = "\\boxed{";
  const size_t start = text.rfind(opening);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + opening.size());
  for (size_t i = 0, depth = 1; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return text.substr(0, i);
  }
  return std::nullopt;
}

std::string canonical_number(std::string_view written) {
  const bool is_negative = written.starts_with('-') || written.starts_with("\u2212");
  std::string digits(written.substr(written.find_first_of("0123456789.")));
  std::erase(digits, ',');
  // A whole number keeps all its digits, which a double may not.
  if (digits.find_first_of("./eE") == std::string::npos) {
    digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
    return (is_negative && digits != "0" ? "-" : "") + digits;
  }
  double value = 0;
  double divisor = 1;
  const char* const end = digits.data() + digits.size();
  const auto [slash, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc()) return std::string(written);
  if (slash != end) std::from_chars(slash + 1, end, divisor);
  value = (is_negative && value != 0 ? -value : value) / divisor;
  return value == std::trunc(value) ? formatted("{:.0f}", value) : formatted("{:.12g}", value);
}

std::string canonical_box(std::string_view box) {
  static const Regex plain(formatted(R"(^(?:\\?\$)?({})(?:\\?%|\\text\{{[^{{}}]*\}})?$)", number_syntax));
  static const Regex fraction(R"(^-?\\[dt]?frac\{\d+\}\{\d+\}$)");
  std::string text(box);
  std::erase(text, ' ');
  if (fraction.last_match(text)) {
    text[text.find('}')] = '/';
    std::erase_if(text, [](char letter) { return letter != '-' && letter != '/' && (letter < '0' || letter > '9'); });
  }
  const std::optional<std::string_view> number = plain.last_match(text);
  return number ? canonical_number(*number) : text;
}

}  // namespace

std::string_view without_reasoning(std::string_view text) {
  constexpr std::string_view closing = "</think>";
  const size_t end = text.rfind(closing);
  return trimmed(end == std::string_view::npos ? text : text.substr(end + closing.size()));
}

std::optional<std::string> final_number(std::string_view text) {
  // A heading in Markdown begins with "####" too, so the number must follow the mark at once.
  static const Regex marked(formatted(R"(####[ \t]*\$?({})(?![.)] +\pL))", number_syntax));
  static const Regex any(number_syntax);
  if (const std::optional<std::string_view> box = last_box(text)) return canonical_box(*box);
  std::optional<std::string_view> number = marked.last_match(text);
  if (!number) number = any.last_match(text);
  return number ? std::optional(canonical_number(*number)) : std::nullopt;
}

std::optional<std::string> final_choice(std::string_view text) {
  // "A" and "I" are also words, so a letter that a lower-case word follows is no choice.
  static const Regex stated(
      R"((?:\\boxed\{(?:\\text\{)?|####|(?i:answer|option|choice)(?: is)?)[\s:*(]*([B-HJ]\b|[AI]\b(?!'| [a-z])))");
  static const Regex leading(R"(^[\s*(]*([A-J])(?:[).:*]|\s*$|\n))");
  std::optional<std::string_view> letter = stated.last_match(text);
  if (!letter) letter = leading.last_match(text);
  return letter ? std::optional(std::string(*letter)) : std::nullopt;
}

}  // namespace lullwork
