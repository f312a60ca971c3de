#include "core/corpus/formats/python_literal.h"

#include <algorithm>
#include <charconv>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

class LiteralParser {
 public:
  explicit LiteralParser(std::string_view text) : whole_(text), rest_(text) {}

  Value parse() {
    Value value = next_value(0);
    if (!trimmed(rest_).empty()) refuse();
    return value;
  }

 private:
  [[noreturn]] void refuse() const { throw UnusableRecord("broken JSON", excerpt(whole_)); }

  // Moves past any spaces, and then past these letters if they come next.
  bool accept(std::string_view letters) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\n")));
    if (!rest_.starts_with(letters)) return false;
    rest_.remove_prefix(letters.size());
    return true;
  }

  char next_letter() {
    if (rest_.empty()) refuse();
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    return letter;
  }

  Value next_value(int depth) {
    if (depth >= max_nesting) throw too_deep();
    if (++values_ > max_record_values) throw too_many_values();
    if (accept("[")) return container(Kind::list, "]", depth);
    if (accept("(")) return container(Kind::list, ")", depth);
    if (accept("{")) return container(Kind::object, "}", depth);
    if (accept("'")) return string_before('\'');
    if (accept("\"")) return string_before('"');
    if (!accept("array(")) return word();
    Value list = next_value(depth + 1);
    accept(",");
    accept("dtype=object");
    if (!accept(")")) refuse();
    return list;
  }

  Value container(Kind kind, std::string_view closer, int depth) {
    Value value = {kind};
    while (!accept(closer)) {
      if (kind == Kind::object) {
        value.keys.push_back(next_value(depth + 1).text);
        if (!accept(":")) refuse();
      }
      value.items.push_back(next_value(depth + 1));
      // numpy puts no commas between the items of a list.
      accept(",");
    }
    return value;
  }

  Value word() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(" \t\n,:)]}"));
    rest_.remove_prefix(text.size());
    if (is_among(text, {"None", "nan"})) return {};
    const bool number = text.find_first_not_of("0123456789+-.e") == std::string_view::npos &&
                        text.find_first_of("0123456789") != std::string_view::npos;
    if (!number && !is_among(text, {"True", "False"})) refuse();
    return {Kind::number, std::string(text)};
  }

  Value string_before(char quote) {
    Value value = {Kind::text};
    for (char letter = next_letter(); letter != quote; letter = next_letter()) {
      if (letter == '\\') {
        append_escaped(value.text);
      } else {
        value.text += letter;
      }
    }
    return value;
  }

  // These are all the escapes that repr() writes.
  void append_escaped(std::string& text) {
    const char letter = next_letter();
    if (const size_t simple = std::string_view("nrt\\'\"").find(letter); simple != std::string_view::npos) {
      text += "\n\r\t\\'\""[simple];
      return;
    }
    const size_t form = std::string_view("xuU").find(letter);
    if (form == std::string_view::npos || rest_.size() < (size_t{2} << form)) refuse();
    const std::string digits(rest_.substr(0, size_t{2} << form));
    const char* const end = digits.data() + digits.size();
    uint32_t code = 0;
    if (std::from_chars(digits.data(), end, code, 16).ptr != end || code > 0x10FFFF) refuse();
    rest_.remove_prefix(size_t{2} << form);
    append_utf8(text, code);
  }

  std::string_view whole_;
  std::string_view rest_;
  size_t values_ = 0;
};

}  // namespace

Value parse_python_literal(std::string_view text) { return LiteralParser(text).parse(); }

}  // namespace lullwork::formats
