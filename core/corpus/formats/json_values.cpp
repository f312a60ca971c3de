#include "core/corpus/formats/json_values.h"

#include <simdjson.h>

#include <array>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/conversations.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = Value::Kind;
using State = JsonSpan::State;

// Measures up to just past the quote that closes the string at `pos`. A string must end on the line where it starts.
JsonSpan measure_string(std::string_view text, size_t pos) {
  size_t end = pos;
  for (bool escaped = true; escaped;) {
    end = text.find('"', end + 1);
    if (end == std::string_view::npos) break;
    size_t backslashes = 0;
    while (text[end - 1 - backslashes] == '\\') ++backslashes;
    escaped = backslashes % 2 != 0;
  }
  if (const size_t line_end = text.substr(0, end).find('\n', pos); line_end != std::string_view::npos)
    return {State::broken, line_end};
  return end == std::string_view::npos ? JsonSpan{State::cut_short, text.size()} : JsonSpan{State::whole, end + 1};
}

JsonSpan measure_brackets(std::string_view text) {
  std::array<char, max_nesting> closers;
  size_t depth = 0;
  char previous = ',';
  for (size_t pos = 0; pos < text.size(); ++pos) {
    const char letter = text[pos];
    switch (letter) {
      case ' ':
      case '\n':
      case '\t':
        continue;
      case '"': {
        const JsonSpan string = measure_string(text, pos);
        if (!string.whole()) return string;
        pos = string.size - 1;
        break;
      }
      case '{':
      case '[':
        // This check stops a line that lost its end from swallowing the lines after it.
        if (previous != ',' && previous != ':' && previous != '[') return {State::broken, pos};
        if (depth == closers.size()) return {State::too_deep, pos};
        closers[depth++] = letter == '{' ? '}' : ']';
        break;
      case '}':
      case ']':
        if (closers[--depth] != letter) return {State::broken, pos};
        if (depth == 0) return {State::whole, pos + 1};
        break;
      default:
        break;
    }
    previous = letter;
  }
  return {State::cut_short, text.size()};
}

Value parse_bare_word(std::string_view word) {
  // Python writes NaN for a missing cell.
  if (word == "null" || word == "NaN") return {};
  const bool number = word.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
                      word.find_first_of("0123456789") != std::string_view::npos;
  if (!number && word != "true" && word != "false") throw UnusableRecord("broken JSON", excerpt(word));
  return {Kind::number, std::string(word)};
}

class SimdjsonConverter {
 public:
  explicit SimdjsonConverter(const FieldNames& names) : names_(names) {}

  Value convert(ondemand::value from, int depth) {
    if (depth >= max_nesting) throw too_deep();
    const std::string_view token = from.raw_json_token();
    if (token.starts_with('"')) return {Kind::text, std::string(from.get_string().value())};
    if (token.starts_with('{')) return convert_object(from.get_object(), depth);
    if (!token.starts_with('[')) return parse_bare_word(trimmed(token));
    Value list = {Kind::list};
    for (auto item : from.get_array()) {
      count();
      list.items.push_back(convert(item.value(), depth + 1));
    }
    return list;
  }

 private:
  Value convert_object(ondemand::object from, int depth) {
    Value object = {Kind::object};
    object.keys.reserve(4);
    object.items.reserve(4);
    for (auto field : from) {
      count();
      const std::string& key = object.keys.emplace_back(field.unescaped_key(true).value());
      ondemand::value value = field.value().value();
      if (depth > 0 || names_.find(key)) {
        object.items.push_back(convert(value, depth + 1));
      } else {
        object.items.push_back({json_holds_text(value.raw_json().value()) ? Kind::unread : Kind::null});
      }
    }
    return object;
  }

  void count() {
    if (++values_ > max_record_values) throw too_many_values();
  }

  const FieldNames& names_;
  size_t values_ = 0;
};

}  // namespace

JsonSpan measure_json(std::string_view text) {
  if (text.starts_with('{') || text.starts_with('[')) return measure_brackets(text);
  if (text.starts_with('"')) return measure_string(text, 0);
  const size_t end = text.find_first_of(" \t\n,{}[]\"");
  if (end == std::string_view::npos) return {State::cut_short, text.size()};
  return {end == 0 ? State::broken : State::whole, end};
}

bool json_holds_text(std::string_view source) {
  for (size_t start = source.find('"'); start != std::string_view::npos;) {
    const size_t end = measure_string(source, start).size;
    const size_t next = source.find_first_not_of(" \t\n", end);
    if ((next == std::string_view::npos || source[next] != ':') && holds_text(source.substr(start, end - start)))
      return true;
    start = source.find('"', end);
  }
  return false;
}

Value parse_json(std::string_view text, const FieldNames& names) {
  text = trimmed(text);
  if (text.find_first_of("{[\"") != 0) return parse_bare_word(text);
  // The parser and the buffer keep their memory from one record to the next.
  thread_local ondemand::parser parser;
  thread_local std::string padded;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    ondemand::document document = parser.iterate(padded.data(), text.size(), padded.size());
    if (text[0] == '"') return {Kind::text, std::string(document.get_string().value())};
    Value value = SimdjsonConverter(names).convert(document.get_value(), 0);
    if (!document.at_end()) throw UnusableRecord("broken JSON", excerpt(text));
    return value;
  } catch (const simdjson::simdjson_error&) {
    if (const size_t pos = find_stray_byte(text); pos != std::string_view::npos) throw stray_byte(text[pos]);
    throw UnusableRecord("broken JSON", excerpt(text));
  }
}

}  // namespace lullwork::formats
