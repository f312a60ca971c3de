// What the tokenizer knows of Unicode. Every function accepts malformed UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

struct Character {
  // Stands for a stray byte, and for the end of the text.
  static constexpr char32_t malformed = 0x110000;

  char32_t code = malformed;
  size_t length = 0;
};

Character first_character(std::string_view text);
Character last_character(std::string_view text);

// How many bytes come before the first malformed one.
size_t well_formed_length(std::string_view text);

bool is_white_space(char32_t code);
bool is_numeric(char32_t code);
bool is_word_character(char32_t code);

std::string_view without_leading(std::string_view text, bool (*unwanted)(char32_t));
std::string_view without_trailing(std::string_view text, bool (*unwanted)(char32_t));

// Unicode's normal form C. Malformed bytes stay as they are.
std::string composed(std::string_view text);

// tokenizer.json spells each byte as a visible character: itself where it is one, and otherwise one from U+0100 on.
std::string spelling_of_bytes(std::string_view bytes);
std::optional<std::string> bytes_of_spelling(std::string_view spelling);

}  // namespace lullwork
