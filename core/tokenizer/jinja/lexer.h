// Cuts a template into lexemes. White space is handled as transformers sets Jinja up: trim_blocks and lstrip_blocks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork::jinja {

struct Lexeme {
  enum class Kind : uint8_t { data, output_start, statement_start, tag_end, name, string, number, symbol, end };

  Kind kind = Kind::end;
  // A string has its escapes decoded.
  std::string text;
  int line = 0;
};

// The last lexeme has the kind `end`. Throws a TemplateError that names the line.
std::vector<Lexeme> lexemes_of(std::string_view source);

// These are the characters that Python's str.strip() removes.
bool is_python_space(char32_t code);

}  // namespace lullwork::jinja
