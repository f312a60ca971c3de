// Holds a rendered conversation, and records for each byte whether the template or a message wrote it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

// Markup is the template's own text. Only markup can produce a special token.
enum class TextOrigin : uint8_t { markup, scored_markup, content, scored_content };

constexpr bool is_markup(TextOrigin origin) {
  return origin == TextOrigin::markup || origin == TextOrigin::scored_markup;
}
constexpr bool is_scored(TextOrigin origin) {
  return origin == TextOrigin::scored_markup || origin == TextOrigin::scored_content;
}

constexpr TextOrigin as_scored(TextOrigin origin) {
  return is_markup(origin) ? TextOrigin::scored_markup : TextOrigin::scored_content;
}

struct MarkedText {
  std::string text;
  // This has an origin for each byte of the text.
  std::vector<TextOrigin> origins;
};

}  // namespace lullwork
