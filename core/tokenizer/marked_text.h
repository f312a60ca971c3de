// A rendered conversation that remembers who wrote each byte.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

// Only a template's own text can spell a special token.
enum class Origin : uint8_t { markup, scored_markup, content, scored_content };

constexpr bool is_markup(Origin origin) { return origin == Origin::markup || origin == Origin::scored_markup; }
constexpr bool is_scored(Origin origin) { return origin == Origin::scored_markup || origin == Origin::scored_content; }

struct MarkedText {
  std::string text;
  // One for each byte.
  std::vector<Origin> origins;

  void append(std::string_view more, Origin origin = Origin::markup) {
    text += more;
    origins.resize(text.size(), origin);
  }
};

}  // namespace lullwork
