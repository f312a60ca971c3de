#include "core/tokenizer/jinja/lexer.h"

#include <algorithm>
#include <charconv>

#include "core/tokenizer/characters.h"
#include "core/tokenizer/jinja/budget.h"

namespace lullwork::jinja {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Lexeme> run() {
    while (!rest_.empty()) {
      read_data();
      if (!rest_.empty()) read_tag();
    }
    add(Lexeme::Kind::end, "");
    return std::move(lexemes_);
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const { fail<TemplateError>("Line {}: {}", line_, what); }

  void add(Lexeme::Kind kind, std::string_view text) { lexemes_.push_back({kind, std::string(text), line_}); }

  std::string_view take(size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    if (!taken.empty()) starts_line_ = taken.back() == '\n';
    return taken;
  }

  bool take_if(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }
  void skip_space() { take(rest_.size() - without_leading(rest_, is_python_space).size()); }

  void read_data() {
    size_t end = rest_.find('{');
    while (end != std::string_view::npos && rest_.substr(end + 1, 1).find_first_of("{%#") != 0)
      end = rest_.find('{', end + 1);
    const bool began_line = starts_line_;
    std::string_view data = take(end);
    const std::string_view control = rest_.empty() ? "+" : rest_.substr(2, 1);
    if (control == "-") {
      data = without_trailing(data, is_python_space);
    } else if (control != "+" && !rest_.starts_with("{{")) {
      const size_t line_start = data.rfind('\n') + 1;
      if ((line_start > 0 || began_line) && without_leading(data.substr(line_start), is_python_space).empty())
        data = data.substr(0, line_start);
    }
    if (!data.empty()) add(Lexeme::Kind::data, data);
  }

  void read_tag() {
    const char opener = take(2)[1];
    if (!take_if("-")) take_if("+");
    if (opener == '#') {
      const size_t end = rest_.find("#}");
      if (end == std::string_view::npos) refuse("A comment is not closed.");
      take(end > 0 && (rest_[end - 1] == '-' || rest_[end - 1] == '+') ? end - 1 : end);
      take_tag_end("#}");
      return;
    }
    add(opener == '{' ? Lexeme::Kind::output_start : Lexeme::Kind::statement_start, "");
    open_brackets_ = 0;
    for (skip_space(); open_brackets_ > 0 || !take_tag_end(opener == '{' ? "}}" : "%}"); skip_space()) read_lexeme();
    add(Lexeme::Kind::tag_end, "");
  }

  bool take_tag_end(const std::string& closer) {
    if (take_if("-" + closer)) {
      skip_space();
      return true;
    }
    if (closer != "}}" && take_if("+" + closer)) return true;
    if (!take_if(closer)) return false;
    if (closer != "}}") take_if("\n");
    return true;
  }

  void read_lexeme() {
    if (rest_.empty()) refuse("A tag is not closed.");
    const char first = rest_[0];
    if (first == '"' || first == '\'') return read_string();
    if (decimal_digits.find(first) != std::string_view::npos) return read_number();
    if (name_letters.find(first) != std::string_view::npos)
      return add(Lexeme::Kind::name, take(rest_.find_first_not_of(name_letters)));
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "//", "**"}) {
      if (take_if(pair)) return add(Lexeme::Kind::symbol, pair);
    }
    if (std::string_view("([{").find(first) != std::string_view::npos) ++open_brackets_;
    if (std::string_view(")]}").find(first) != std::string_view::npos) --open_brackets_;
    add(Lexeme::Kind::symbol, take(first_character(rest_).length));
  }

  void read_number() {
    const auto after_digits = [&](size_t from) {
      return std::min(rest_.find_first_not_of(decimal_digits, from), rest_.size());
    };
    size_t end = after_digits(0);
    // In "pair.0.1", both numbers are indices.
    const bool is_index = lexemes_.back().kind == Lexeme::Kind::symbol && lexemes_.back().text == ".";
    if (!is_index && rest_.substr(end, 1) == "." && after_digits(end + 1) > end + 1) end = after_digits(end + 1);
    if (!is_index && rest_.substr(end, 1).find_first_of("eE") == 0) {
      const size_t digits = end + (rest_.substr(end + 1, 1).find_first_of("+-") == 0 ? 2 : 1);
      if (after_digits(digits) > digits) end = after_digits(digits);
    }
    add(Lexeme::Kind::number, take(end));
  }

  void read_string() {
    const std::string_view quote = take(1);
    std::string text;
    while (!take_if(quote)) {
      if (rest_.empty()) refuse("A string is not closed.");
      if (take_if("\\")) {
        append_escaped(text);
      } else {
        text += take(1);
      }
    }
    add(Lexeme::Kind::string, text);
  }

  void append_escaped(std::string& text) {
    const size_t simple = rest_.empty() ? std::string_view::npos : std::string_view("nrtabfv\\'\"").find(rest_[0]);
    if (simple != std::string_view::npos) {
      take(1);
      text += "\n\r\t\a\b\f\v\\'\""[simple];
    } else if (const size_t octal = std::min(rest_.substr(0, 3).find_first_not_of("01234567"), size_t{3}); octal > 0) {
      append_code(text, take(octal), octal, 8);
    } else if (const size_t kind = std::string_view("xuU").find(rest_[0]); kind != std::string_view::npos) {
      take(1);
      append_code(text, take(size_t{2} << kind), size_t{2} << kind, 16);
    } else if (!take_if("\n")) {
      text += '\\';
    }
  }

  void append_code(std::string& text, std::string_view digits, size_t count, int base) const {
    uint32_t code = 0;
    const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), code, base).ptr;
    if (static_cast<size_t>(end - digits.data()) != count || code > 0x10FFFF) refuse("A string has a broken escape.");
    append_utf8(text, code);
  }

  std::string_view rest_;
  std::vector<Lexeme> lexemes_;
  int line_ = 1;
  int open_brackets_ = 0;
  bool starts_line_ = true;
};

}  // namespace

std::vector<Lexeme> lexemes_of(std::string_view source) {
  std::string text = with_all_replaced(with_all_replaced(source, "\r\n", "\n"), "\r", "\n");
  if (text.ends_with('\n')) text.pop_back();
  return Lexer(text).run();
}

bool is_python_space(char32_t code) { return is_white_space(code) || (code >= 0x1C && code <= 0x1F); }

}  // namespace lullwork::jinja
