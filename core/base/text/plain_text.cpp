#include "core/base/text/plain_text.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Malformed bytes are left out.
std::u32string code_points(std::string_view text) {
  std::u32string points;
  while (!text.empty()) {
    const size_t length = utf8_character_length(text);
    char32_t point = static_cast<uint8_t>(text[0]) & (length > 1 ? 0x7FU >> length : 0x7FU);
    for (size_t i = 1; i < length; ++i) point = (point << 6) | (static_cast<uint8_t>(text[i]) & 0x3FU);
    if (length > 0) points += point;
    text.remove_prefix(std::max<size_t>(1, length));
  }
  return points;
}

bool within(char32_t point, char32_t first, char32_t last) { return point >= first && point <= last; }

bool steers_direction(char32_t point) {
  return point == 0x61C || within(point, 0x200E, 0x200F) || within(point, 0x202A, 0x202E) ||
         within(point, 0x2066, 0x206F);
}

// The Hangul fillers and the empty Braille cell count as blanks too, since they look the same.
bool is_blank(char32_t point) {
  return within(point, '\t', '\r') || within(point, 0x2000, 0x200A) ||
         std::u32string_view(U" \x85\xA0\x115F\x1160\x1680\x2028\x2029\x202F\x205F\x2800\x3000\x3164\xFFA0")
                 .find(point) != std::u32string_view::npos;
}

bool is_invisible(char32_t point) {
  return point < 0x20 || within(point, 0x7F, 0x9F) || point == 0xAD || point == 0x200B ||
         within(point, 0x2060, 0x2064) || point == 0xFEFF || within(point, 0xFFF9, 0xFFFB) || steers_direction(point);
}

// Persian, Indic scripts and emoji need the zero-width joiners between characters.
bool is_joiner(char32_t point) { return within(point, 0x200C, 0x200D); }

}  // namespace

std::string plain_text(std::string_view text) {
  std::string clean;
  for (const char32_t point : code_points(printable(text))) {
    if (!steers_direction(point)) append_utf8(clean, point);
  }
  return clean;
}

std::string plain_name(std::string_view text, size_t max_bytes) {
  std::string name;
  // Blanks and joiners wait here, and are kept only if a visible character follows.
  std::string gap;
  for (const char32_t point : code_points(text)) {
    if (is_blank(point)) {
      gap = " ";
    } else if (is_joiner(point)) {
      if (gap.empty()) append_utf8(gap, point);
    } else if (!is_invisible(point)) {
      if (name.empty()) gap.clear();
      append_utf8(gap, point);
      if (name.size() + gap.size() > max_bytes) break;
      name += gap;
      gap.clear();
    }
  }
  return name;
}

}  // namespace lullwork
