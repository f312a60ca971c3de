#include "core/corpus/text_encoding.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr size_t npos = std::string_view::npos;

char32_t unit_at(std::string_view bytes, size_t at, bool big_endian) {
  const auto first = static_cast<uint8_t>(bytes[at]);
  const auto second = static_cast<uint8_t>(bytes[at + 1]);
  return big_endian ? (first << 8) | second : (second << 8) | first;
}

bool is_control(char32_t point) { return point < '\b' || (point > '\r' && point < 0x1A); }

// Without a mark, the zero bytes beside spaces, digits and Latin letters give UTF-16 away.
bool is_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.starts_with(big_endian ? "\xFE\xFF" : "\xFF\xFE")) return true;
  const size_t units = std::min<size_t>(bytes.size(), 4096) / 2;
  size_t plain = 0;
  size_t swapped = 0;
  for (size_t unit = 0; unit < units; ++unit) {
    const char32_t point = unit_at(bytes, 2 * unit, big_endian);
    if (is_control(point)) return false;
    plain += point < 0x80 ? 1 : 0;
    swapped += (point & 0xFF) == 0 ? 1 : 0;
  }
  return plain >= 2 && plain * 10 >= units && swapped * 4 < plain;
}

size_t skip_ascii(std::string_view text, size_t at) {
  for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (at < text.size() && static_cast<uint8_t>(text[at]) < 0x80) ++at;
  return at;
}

// Western words have no three accented letters in a row, as other alphabets do, and next to no use for these bytes.
bool is_western(std::string_view bytes, size_t at) {
  const auto accented = [&](size_t place) { return static_cast<uint8_t>(bytes[place]) >= 0xC0; };
  if (at >= 2 && accented(at) && accented(at - 1) && accented(at - 2)) return false;
  return std::string_view("\x81\x8D\x8F\x90\x9D\xFE\xFF").find(bytes[at]) == npos;
}

std::string from_windows_1252(std::string_view bytes) {
  // Bytes 0x80 to 0x9F. All others equal their code points.
  constexpr std::u32string_view specials = U"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008DŽ\u008F\u0090‘’“”•–—˜™š›œ\u009DžŸ";
  static_assert(specials.size() == 32);
  std::string text;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const size_t end = skip_ascii(bytes, at);
    text += bytes.substr(at, end - at);
    at = end;
    if (at == bytes.size()) break;
    const auto byte = static_cast<uint8_t>(bytes[at]);
    append_utf8(text, byte < 0xA0 ? specials[byte - 0x80] : char32_t{byte});
  }
  return text;
}

[[noreturn]] void refuse_byte(std::string_view text, size_t at, int64_t first_line) {
  fail("Line {} holds the byte 0x{:02X}, which is not UTF-8. Mend that line, or save the file as UTF-8.",
       first_line + count_line_feeds(text.substr(0, at)), static_cast<uint8_t>(text[at]));
}

}  // namespace

TextDecoder::TextDecoder(std::string_view first_block) {
  if (is_utf16(first_block, false)) {
    units_ = Units::little_endian;
  } else if (is_utf16(first_block, true)) {
    units_ = Units::big_endian;
  }
}

std::string TextDecoder::decode(std::string block, bool last) {
  block.insert(0, held_);
  held_.clear();
  std::string text = units_ == Units::bytes ? from_eight_bit(std::move(block), last) : from_utf16(block, last);
  tidy_lines(text);
  line_ += count_line_feeds(text);
  return text;
}

std::string TextDecoder::from_utf16(std::string_view bytes, bool last) {
  const bool big_endian = units_ == Units::big_endian;
  if (last && bytes.size() % 2 != 0) fail("It is UTF-16 that ends in the middle of a character.");
  std::string text;
  size_t at = 0;
  for (; at + (last ? 2 : 4) <= bytes.size(); at += 2) {
    char32_t point = unit_at(bytes, at, big_endian);
    if ((point & 0xF800) == 0xD800) {
      at += 2;
      if (point >= 0xDC00 || at == bytes.size() || (unit_at(bytes, at, big_endian) & 0xFC00) != 0xDC00) {
        fail("Line {} holds half of a UTF-16 character.", line_ + count_line_feeds(text));
      }
      point = 0x10000 + ((point & 0x3FF) << 10) + (unit_at(bytes, at, big_endian) & 0x3FF);
    }
    append_utf8(text, point);
  }
  held_ = bytes.substr(at);
  return text;
}

std::string TextDecoder::from_eight_bit(std::string bytes, bool last) {
  size_t first_bad = npos;
  for (size_t at = skip_ascii(bytes, 0); at < bytes.size();) {
    const size_t length = utf8_character_length(std::string_view(bytes).substr(at));
    if (length == 0 && !last && bytes.size() - at < 4) {
      held_ = bytes.substr(at);
      bytes.resize(at);
      break;
    }
    if (length == 0) {
      first_bad = std::min(first_bad, at);
      not_western_ += is_western(bytes, at) ? 0 : 1;
    }
    ++(length == 0 ? malformed_ : well_formed_);
    at += std::max<size_t>(1, length);
    if (static_cast<uint8_t>(bytes[at]) < 0x80) at = skip_ascii(bytes, at);
  }
  bytes_ += bytes.size();
  if (first_bad == npos) return bytes;
  // Western text has a few accents among plain letters, and next to none of them pair up as UTF-8 by chance.
  if (well_formed_ * 50 <= malformed_ && not_western_ * 8 <= malformed_) return from_windows_1252(bytes);
  const bool another_encoding = malformed_ >= well_formed_ && malformed_ * 10 > bytes_;
  if (another_encoding) refuse_byte(bytes, first_bad, line_);
  return bytes;
}

void TextDecoder::tidy_lines(std::string& text) {
  if (text.empty()) return;
  const char before = std::exchange(previous_, text.back());
  if (before == '\r' && text[0] == '\n') text.erase(0, 1);
  unify_line_ends(text);

  // Files that were joined have a mark wherever one of them began.
  size_t at = text.find(byte_order_mark);
  if (at == npos) return;
  std::string clean;
  size_t from = 0;
  for (; at != npos; at = text.find(byte_order_mark, from)) {
    clean.append(text, from, at - from);
    const char last = clean.empty() ? before : clean.back();
    if (last != '\n' && last != '\r') clean += byte_order_mark;
    from = at + byte_order_mark.size();
  }
  text = std::move(clean.append(text, from));
}

std::optional<std::string> decode_text(std::string bytes) {
  if (!looks_like_text(bytes)) return std::nullopt;
  TextDecoder decoder(bytes);
  std::string text = decoder.decode(std::move(bytes), true);
  if (text.find('\0') != npos) return std::nullopt;
  if (const size_t at = find_stray_byte(text); at != npos) refuse_byte(text, at, 1);
  return text;
}

bool looks_like_text(std::string_view first_block) {
  if (is_utf16(first_block, false) || is_utf16(first_block, true)) return true;
  const std::string_view start = first_block.substr(0, 1 << 16);
  const auto controls = std::ranges::count_if(start, [](char byte) { return is_control(static_cast<uint8_t>(byte)); });
  return start.substr(0, 16).find('\0') == npos && controls <= 1 + std::ssize(start) / 50;
}

size_t find_stray_byte(std::string_view text) {
  for (size_t at = skip_ascii(text, 0); at < text.size();) {
    const size_t length = utf8_character_length(text.substr(at));
    if (length == 0) return at;
    at += length;
    if (at < text.size() && static_cast<uint8_t>(text[at]) < 0x80) at = skip_ascii(text, at);
  }
  return npos;
}

void unify_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    if (!is_return || text[at + 1] != '\n') text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
}

int64_t count_line_feeds(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

}  // namespace lullwork
