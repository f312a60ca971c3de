#include "core/corpus/formats/json_values.h"

#include <simdjson.h>

#include <array>

#include "core/corpus/formats/conversations.h"
#include "core/corpus/formats/problems.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

namespace json = simdjson::ondemand;
using Kind = Value::Kind;
using State = Extent::State;
constexpr size_t npos = std::string_view::npos;

// From the opening quote at `at` to just past the closing one. No string goes on past the end of its line.
Extent measure_string(std::string_view text, size_t at) {
  size_t end = at;
  for (bool escaped = true; escaped;) {
    end = text.find('"', end + 1);
    if (end == npos) break;
    size_t backslashes = 0;
    while (text[end - 1 - backslashes] == '\\') ++backslashes;
    escaped = backslashes % 2 != 0;
  }
  if (const size_t line_end = text.substr(0, end).find('\n', at); line_end != npos) return {State::broken, line_end};
  return end == npos ? Extent{State::cut_short, text.size()} : Extent{State::whole, end + 1};
}

Extent measure_brackets(std::string_view text) {
  std::array<char, max_nesting> closers;
  size_t depth = 0;
  char previous = ',';
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    switch (letter) {
      case ' ':
      case '\n':
      case '\t':
        continue;
      case '"': {
        const Extent string = measure_string(text, at);
        if (!string.whole()) return string;
        at = string.size - 1;
        break;
      }
      case '{':
      case '[':
        // So that a line that lost its end does not swallow the lines after it.
        if (previous != ',' && previous != ':' && previous != '[') return {State::broken, at};
        if (depth == closers.size()) return {State::too_deep, at};
        closers[depth++] = letter == '{' ? '}' : ']';
        break;
      case '}':
      case ']':
        if (closers[--depth] != letter) return {State::broken, at};
        if (depth == 0) return {State::whole, at + 1};
        break;
      default:
        break;
    }
    previous = letter;
  }
  return {State::cut_short, text.size()};
}

Value from_word(std::string_view word) {
  // Python writes NaN for a missing cell.
  if (word == "null" || word == "NaN") return {};
  const bool number = word.find_first_not_of("0123456789+-.eE") == npos && word.find_first_of("0123456789") != npos;
  if (!number && word != "true" && word != "false") throw Unusable("broken JSON", excerpt(word));
  return {Kind::number, std::string(word)};
}

class Converter {
 public:
  explicit Converter(const FieldNames& names) : names_(names) {}

  Value convert(json::value from, int depth) {
    if (depth >= max_nesting) throw too_deep();
    const std::string_view token = from.raw_json_token();
    if (token.starts_with('"')) return {Kind::text, std::string(from.get_string().value())};
    if (token.starts_with('{')) return convert_object(from.get_object(), depth);
    if (!token.starts_with('[')) return from_word(trimmed(token));
    Value list = {Kind::list};
    for (auto item : from.get_array()) {
      count();
      list.items.push_back(convert(item.value(), depth + 1));
    }
    return list;
  }

 private:
  Value convert_object(json::object from, int depth) {
    Value object = {Kind::object};
    object.keys.reserve(4);
    object.items.reserve(4);
    for (auto field : from) {
      count();
      const std::string& key = object.keys.emplace_back(field.unescaped_key(true).value());
      json::value value = field.value().value();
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

Extent measure_json(std::string_view text) {
  if (text.starts_with('{') || text.starts_with('[')) return measure_brackets(text);
  if (text.starts_with('"')) return measure_string(text, 0);
  const size_t end = text.find_first_of(" \t\n,{}[]\"");
  if (end == npos) return {State::cut_short, text.size()};
  return {end == 0 ? State::broken : State::whole, end};
}

bool json_holds_text(std::string_view json) {
  for (size_t start = json.find('"'); start != npos;) {
    const size_t end = measure_string(json, start).size;
    const size_t next = json.find_first_not_of(" \t\n", end);
    if ((next == npos || json[next] != ':') && holds_text(json.substr(start, end - start))) return true;
    start = json.find('"', end);
  }
  return false;
}

Value parse_json(std::string_view text, const FieldNames& names) {
  text = trimmed(text);
  if (text.find_first_of("{[\"") != 0) return from_word(text);
  // Both keep their memory from one record to the next.
  thread_local json::parser parser;
  thread_local std::string padded;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    json::document document = parser.iterate(padded.data(), text.size(), padded.size());
    if (text[0] == '"') return {Kind::text, std::string(document.get_string().value())};
    Value value = Converter(names).convert(document.get_value(), 0);
    if (!document.at_end()) throw Unusable("broken JSON", excerpt(text));
    return value;
  } catch (const simdjson::simdjson_error&) {
    if (const size_t at = find_stray_byte(text); at != npos) throw stray_byte(text[at]);
    throw Unusable("broken JSON", excerpt(text));
  }
}

}  // namespace lullwork::formats
