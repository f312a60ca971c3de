#include "core/corpus/text_encoding.h"

#include <algorithm>

#include "core/base/error.h"

namespace lullwork {
namespace {

int64_t line_after(std::string_view text) { return std::ranges::count(text, '\n') + 1; }

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](size_t at) -> char32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? (first << 8) | second : (second << 8) | first;
  };
  if (bytes.size() % 2 != 0) fail("It is UTF-16 that ends in the middle of a character.");
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t point = unit_at(at);
    if ((point & 0xF800) == 0xD800) {
      at += 2;
      if (point >= 0xDC00 || at == bytes.size() || (unit_at(at) & 0xFC00) != 0xDC00) {
        fail("Line {} holds half of a UTF-16 character.", line_after(text));
      }
      point = 0x10000 + ((point & 0x3FF) << 10) + (unit_at(at) & 0x3FF);
    }
    append_utf8(text, point);
  }
  return text;
}

std::string from_windows_1252(std::string_view bytes) {
  // Bytes 0x80 to 0x9F. All others equal their code points.
  constexpr std::u32string_view specials = U"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
  static_assert(specials.size() == 32);
  std::string text;
  for (const char letter : bytes) {
    const auto byte = static_cast<uint8_t>(letter);
    append_utf8(text, byte >= 0x80 && byte < 0xA0 ? specials[byte - 0x80] : char32_t{byte});
  }
  return text;
}

std::string from_eight_bit(std::string bytes) {
  std::optional<size_t> first_bad;
  size_t bad = 0;
  size_t well_formed = 0;
  size_t ascii_letters = 0;
  for (size_t at = 0; at < bytes.size();) {
    const size_t length = utf8_character_length(std::string_view(bytes).substr(at));
    if (length == 0 && !first_bad) first_bad = at;
    bad += length == 0 ? 1 : 0;
    well_formed += length > 1 ? 1 : 0;
    ascii_letters += length == 1 && bytes[at] >= 'A' ? 1 : 0;
    at += std::max<size_t>(1, length);
  }
  if (!first_bad) return bytes;
  // Western text has a few accents among plain letters, and next to none of them pair up as UTF-8 by chance.
  if (bad <= ascii_letters && well_formed * 100 <= bad) return from_windows_1252(bytes);
  fail("Line {} holds the byte 0x{:02X}, which is not UTF-8. Mend that line, or save the file as UTF-8.",
       line_after(std::string_view(bytes).substr(0, *first_bad)), static_cast<uint8_t>(bytes[*first_bad]));
}

void unify_line_ends(std::string& text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    if (!is_return || text[at + 1] != '\n') text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::optional<std::string> decode_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(std::string_view(bytes).substr(2), bytes[0] == '\xFE');
  }
  if (bytes.find('\0') != std::string::npos) return std::nullopt;
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  std::string text = from_eight_bit(std::move(bytes));
  unify_line_ends(text);
  return text;
}

}  // namespace lullwork
