// Classifies, normalizes and converts the characters of a text. Every function accepts malformed UTF-8.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

struct Character {
  // This code stands for a byte that is not valid UTF-8, and for the end of the text.
  static constexpr char32_t malformed = 0x110000;

  char32_t code = malformed;
  size_t length = 0;
};

Character first_character(std::string_view text);
Character last_character(std::string_view text);

// Returns the number of bytes before the first malformed one.
size_t well_formed_length(std::string_view text);

bool is_white_space(char32_t code);
bool is_numeric(char32_t code);
bool is_word_character(char32_t code);

std::string_view without_leading(std::string_view text, bool (*unwanted)(char32_t));
std::string_view without_trailing(std::string_view text, bool (*unwanted)(char32_t));

// Replaces every occurrence of `from`, which must not be empty. The inserted text is not searched again.
std::string with_all_replaced(std::string_view text, std::string_view from, std::string_view to);

// Converts text to Unicode normalization form C. Malformed bytes stay as they are.
std::string to_nfc(std::string_view text);

// These convert between bytes and their spelling in tokenizer.json, which writes each byte as a visible character: the
// byte itself if it is visible, and otherwise a character from U+0100 upwards.
std::string spelling_of_bytes(std::string_view bytes);
std::optional<std::string> bytes_of_spelling(std::string_view spelling);
// Returns the byte that a spelling such as <0x0A> stands for in a SentencePiece vocabulary.
std::optional<uint8_t> fallback_byte(std::string_view spelling);

}  // namespace lullwork
