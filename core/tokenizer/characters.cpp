#include "core/tokenizer/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// This is the first byte of U+0300. Lower characters are already normalized, and never combine with the one before.
constexpr uint8_t first_combining_lead = 0xCC;

struct ByteAlphabet {
  std::array<char32_t, 256> of_byte{};
  // An entry is -1 if its character spells no byte.
  std::array<int, 512> byte_of{};
};

constexpr ByteAlphabet byte_alphabet = [] {
  ByteAlphabet table;
  table.byte_of.fill(-1);
  char32_t next_substitute = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    table.of_byte[byte] = visible ? byte : next_substitute++;
    table.byte_of[table.of_byte[byte]] = static_cast<int>(byte);
  }
  return table;
}();

utf8proc_category_t unicode_category(char32_t code) { return utf8proc_category(static_cast<int32_t>(code)); }

int combining_class(int32_t code) { return utf8proc_get_property(code)->combining_class; }

void append_decomposed(std::vector<int32_t>& codes, char32_t code) {
  std::array<int32_t, 8> parts{};
  const auto count =
      utf8proc_decompose_char(static_cast<int32_t>(code), parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  codes.insert(codes.end(), parts.begin(), parts.begin() + count);
}

void append_composed(std::string& text, std::vector<int32_t>& codes) {
  // utf8proc's own ordering takes quadratic time over a long run of marks.
  for (auto start = codes.begin(); start != codes.end();) {
    const auto end = std::find_if(start + 1, codes.end(), [](int32_t code) { return combining_class(code) == 0; });
    if (end - start > 1) std::ranges::stable_sort(start, end, {}, combining_class);
    start = end;
  }
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options));
  for (const int32_t code : codes) append_utf8(text, static_cast<char32_t>(code));
}

}  // namespace

Character first_character(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t length = utf8_character_length(text);
  if (length == 0) return {Character::malformed, 1};
  char32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) code = code << 6 | (static_cast<uint8_t>(text[i]) & 0x3FU);
  return {code, length};
}

Character last_character(std::string_view text) {
  for (size_t length = 1; length <= std::min<size_t>(4, text.size()); ++length) {
    const Character last = first_character(text.substr(text.size() - length));
    if (last.length == length && last.code != Character::malformed) return last;
  }
  return {Character::malformed, std::min<size_t>(1, text.size())};
}

size_t well_formed_length(std::string_view text) {
  size_t i = 0;
  while (i < text.size()) {
    const size_t length = static_cast<uint8_t>(text[i]) < 0x80 ? 1 : utf8_character_length(text.substr(i));
    if (length == 0) break;
    i += length;
  }
  return i;
}

bool is_white_space(char32_t code) {
  if (code < 0xA0) return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;
  return unicode_category(code) >= UTF8PROC_CATEGORY_ZS && unicode_category(code) <= UTF8PROC_CATEGORY_ZP;
}

bool is_numeric(char32_t code) {
  if (code < 0x80) return code >= '0' && code <= '9';
  return unicode_category(code) >= UTF8PROC_CATEGORY_ND && unicode_category(code) <= UTF8PROC_CATEGORY_NO;
}

bool is_word_character(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool enclosed_letter =
      within(0x24B6, 0x24E9) || within(0x1F130, 0x1F149) || within(0x1F150, 0x1F169) || within(0x1F170, 0x1F189);
  const bool joiner = within(0x200C, 0x200D) || unicode_category(code) == UTF8PROC_CATEGORY_PC;
  return (unicode_category(code) >= UTF8PROC_CATEGORY_LU && unicode_category(code) <= UTF8PROC_CATEGORY_NL) ||
         enclosed_letter || joiner;
}

std::string_view without_leading(std::string_view text, bool (*unwanted)(char32_t)) {
  while (unwanted(first_character(text).code)) text.remove_prefix(first_character(text).length);
  return text;
}

std::string_view without_trailing(std::string_view text, bool (*unwanted)(char32_t)) {
  while (unwanted(last_character(text).code)) text.remove_suffix(last_character(text).length);
  return text;
}

std::string with_all_replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t i = text.find(from); i != std::string_view::npos; i = text.find(from)) {
    result.append(text.substr(0, i)).append(to);
    text.remove_prefix(i + from.size());
  }
  return result.append(text);
}

std::string to_nfc(std::string_view text) {
  const auto may_combine = [](char byte) { return static_cast<uint8_t>(byte) >= first_combining_lead; };
  std::string normal;
  normal.reserve(text.size());
  std::vector<int32_t> codes;
  while (!text.empty()) {
    const std::string_view stable = text.substr(0, std::ranges::find_if(text, may_combine) - text.begin());
    text.remove_prefix(stable.size());
    normal += stable;
    codes.clear();
    if (const Character base = last_character(stable); base.code != Character::malformed) {
      normal.resize(normal.size() - base.length);
      append_decomposed(codes, base.code);
    }
    while (!text.empty() && may_combine(text[0])) {
      const Character next = first_character(text);
      if (next.code == Character::malformed) {
        append_composed(normal, codes);
        codes.clear();
        normal += text[0];
      } else {
        append_decomposed(codes, next.code);
      }
      text.remove_prefix(next.length);
    }
    append_composed(normal, codes);
  }
  return normal;
}

std::string spelling_of_bytes(std::string_view bytes) {
  std::string spelling;
  for (const char byte : bytes) append_utf8(spelling, byte_alphabet.of_byte[static_cast<uint8_t>(byte)]);
  return spelling;
}

std::optional<std::string> bytes_of_spelling(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const Character next = first_character(spelling);
    if (next.code >= byte_alphabet.byte_of.size() || byte_alphabet.byte_of[next.code] < 0) return std::nullopt;
    bytes += static_cast<char>(byte_alphabet.byte_of[next.code]);
    spelling.remove_prefix(next.length);
  }
  return bytes;
}

std::optional<uint8_t> fallback_byte(std::string_view spelling) {
  if (spelling.size() != 6 || !spelling.starts_with("<0x") || !spelling.ends_with('>')) return std::nullopt;
  constexpr std::string_view digits = "0123456789ABCDEF";
  const size_t high = digits.find(spelling[3]);
  const size_t low = digits.find(spelling[4]);
  if (high == std::string_view::npos || low == std::string_view::npos) return std::nullopt;
  return static_cast<uint8_t>((16 * high) + low);
}

}  // namespace lullwork
