#include "core/corpus/formats/json_reader.h"

#include <algorithm>

#include "core/corpus/formats/json_values.h"
#include "core/corpus/schemas/keys.h"
#include "core/corpus/schemas/record_schemas.h"

namespace lullwork::formats {
namespace {

using State = JsonSpan::State;
constexpr std::string_view json_spaces = " \t\n";
constexpr std::string_view json_separators = " \t\n,";

// Returns the text after its first `bytes` bytes and after any `skipped` characters that follow them.
std::string_view rest_after(std::string_view text, size_t bytes, std::string_view skipped = json_spaces) {
  return text.substr(std::min(text.size(), text.find_first_not_of(skipped, bytes)));
}

bool starts_with_one_of(std::string_view text, std::string_view letters) {
  return !text.empty() && letters.find(text[0]) != std::string_view::npos;
}

// True if the text starts with a JSON string that one of these characters follows.
bool has_string_before(std::string_view text, std::string_view letters) {
  if (!text.starts_with('"')) return false;
  const JsonSpan string = measure_json(text);
  return string.state == State::cut_short ||
         (string.whole() && starts_with_one_of(rest_after(text, string.size), letters));
}

bool opens_like_json(std::string_view text) {
  const std::string_view inner = rest_after(text, 0, " \t\n[");
  if (inner.starts_with('{')) return has_string_before(rest_after(inner, 1), ":");
  if (measure_json(text).state == State::too_deep) return true;
  return text.starts_with('[') && has_string_before(inner, ",]");
}

// Recognises JSONL even if its first line is broken or is a title.
bool has_mostly_object_lines(std::string_view text) {
  int lines = 0;
  int objects = 0;
  for (; !text.empty() && lines < 200; text = rest_after(text, text.find('\n'), "\n")) {
    ++lines;
    objects += text.starts_with("{\"") || text.starts_with("{'") || text.starts_with("{ \"") ? 1 : 0;
  }
  return objects >= 2 && objects * 2 > lines;
}

// Parses the value at the start of the text. The result is null if there is none or it cannot be read.
Value parse_or_null(std::string_view item, const FieldNames& names) {
  const JsonSpan span = measure_json(item);
  try {
    return span.whole() && span.size <= max_record_bytes ? parse_json(item.substr(0, span.size), names) : Value{};
  } catch (const UnusableRecord&) {
    return {};
  }
}

// True if the array holds records. Several items are tried, so that a bad first item does not hide the rest.
bool holds_records(std::string_view array, const FieldNames& names) {
  constexpr int items_tried = 20;
  std::string_view rest = rest_after(array, 1);
  for (int tried = 0; tried < items_tried && rest.starts_with('{'); ++tried) {
    const Value item = parse_or_null(rest, names);
    if (is_message(item) || std::ranges::count(item.keys, "role", normalized_key) > 0) return false;
    if (keys_make_a_record(item.keys, names)) return true;
    rest = rest_after(rest, std::max<size_t>(1, measure_json(rest).size), json_separators);
  }
  return false;
}

bool is_list_of_records(std::string_view key, std::string_view value, const FieldNames& names) {
  if (!value.starts_with('[')) return false;
  const std::string name = normalized_key(trimmed(key, "\""));
  for (const char* const usual : {"data", "records", "rows", "items", "examples", "texts", "documents", "train", "test",
                                  "validation", "valid", "dev", "eval"}) {
    if (name == usual) return true;
  }
  return (!names.find(name) || is_messages_key(name, names)) && holds_records(value, names);
}

// True if the visible part of the object holds a list of records and is not a record itself. If the object is `alone`
// in its file, a text field beside such a list counts as a mere description.
bool wraps_records(std::string_view object, const FieldNames& names, bool alone = false) {
  bool found = false;
  bool certain = false;
  std::vector<std::string> other_keys;
  for (std::string_view rest = rest_after(object, 1); rest.starts_with('"') && other_keys.size() < max_record_values;) {
    const std::string_view key = rest.substr(0, measure_json(rest).size);
    rest = rest_after(rest, key.size(), " \t\n:");
    if (is_list_of_records(key, rest, names)) {
      found = true;
      certain = certain || (alone && holds_records(rest, names));
    } else {
      other_keys.emplace_back(trimmed(key, "\""));
    }
    const JsonSpan value = measure_json(rest);
    if (!value.whole()) break;
    rest = rest_after(rest, value.size, json_separators);
  }
  const auto has_messages = [&](const std::string& key) { return is_messages_key(key, names); };
  return found && (certain ? std::ranges::none_of(other_keys, has_messages) : !keys_make_a_record(other_keys, names));
}

// Tells JSONL from a list: the items of a list have commas between them, and the lines of JSONL have none.
bool is_followed_by_lines(std::string_view text) {
  const std::string_view next = rest_after(text, text.find('\n'));
  if (!next.starts_with('{')) return false;
  const JsonSpan line = measure_json(next);
  return line.whole() && rest_after(next, line.size).starts_with('{');
}

class JsonReader {
 public:
  JsonReader(TextStream& text, RecordCollector& records) : text_(text), records_(records), names_(records.names()) {}

  void read() {
    for (bool first = true; skip_to_value(); first = false) read_outermost(first);
  }

 private:
  bool skip_to_value() {
    text_.skip_all_of(json_separators);
    while (text_.peek(byte_order_mark.size()).starts_with(byte_order_mark)) {
      text_.skip(byte_order_mark.size());
      text_.skip_all_of(json_separators);
    }
    return !text_.peek().empty();
  }

  // Looks ahead until the next value ends or passes the limit.
  JsonSpan measure() {
    for (size_t wanted = 1;;) {
      const std::string_view ahead = text_.peek(wanted);
      const JsonSpan span = measure_json(ahead);
      if (span.state != State::cut_short || text_.sees_end() || span.size > max_record_bytes) return span;
      wanted = std::min(2 * ahead.size() + 1, max_record_bytes + 1);
    }
  }

  void read_outermost(bool first) {
    const JsonSpan span = measure();
    const std::string_view ahead = text_.peek(span.size + 16);
    const bool large = span.size > max_record_bytes;
    const bool may_stream = first || large || span.whole();
    if (may_stream && ahead[0] == '[' && !is_message(parse_or_null(rest_after(ahead, 1), names_))) return read_array();

    const bool alone = first && (large || (span.whole() && rest_after(ahead, span.size).empty()));
    if (alone && ahead[0] == '{' && wraps_records(ahead, names_, alone)) return read_wrapper();

    const std::string_view after = rest_after(ahead, span.size, " \t");
    const bool ends_well = after.empty() || starts_with_one_of(after, ahead[0] == '"' ? "\n" : "\n,{[\xEF");
    if (span.whole() && !large && ends_well) return read_record(span.size, true);
    if (may_stream && ahead[0] == '{' && wraps_records(ahead, names_) && (large || !is_followed_by_lines(ahead)))
      return read_wrapper();

    const UnusableRecord broken("broken JSON", excerpt(ahead));
    const UnusableRecord limit = large ? too_large() : too_deep();
    records_.drop(large || span.state == State::too_deep ? limit : broken, text_.line());
    const bool pretty = starts_with_one_of(ahead, "{[") && rest_after(ahead, 1, " \t").starts_with('\n');
    text_.skip_line();
    while (pretty && !text_.peek().empty() && !starts_with_one_of(text_.peek(), "{[")) text_.skip_line();
  }

  void read_record(size_t size, bool may_wrap) {
    const std::string_view source = text_.peek().substr(0, size);
    try {
      Value value = parse_json(source, names_);
      records_.keep_value(value, text_.line());
    } catch (const UnusableRecord& why) {
      if (may_wrap && source[0] == '{' && wraps_records(source, names_)) return read_wrapper();
      records_.drop(why, text_.line());
    }
    text_.skip(size);
  }

  // Returns the size of the next value inside an array or a wrapper object, and throws if it is damaged.
  size_t measure_inner() {
    const JsonSpan span = measure();
    if (span.whole() && span.size <= max_record_bytes) return span.size;
    if (span.size > max_record_bytes) {
      refuse(formatted("The record on line {} is larger than the limit of {} MiB. Split or remove it.", text_.line(),
                       max_record_bytes >> 20));
    }
    if (span.state == State::too_deep) {
      refuse(formatted("Line {} is nested deeper than the limit of {} levels.", text_.line(), max_nesting));
    }
    const int64_t line = text_.line() + count_line_feeds(text_.peek().substr(0, span.size));
    if (span.state == State::cut_short) refuse(formatted("It is cut off at line {}. Save or copy it again.", line));
    refuse(formatted("A quote, a bracket or a comma is missing or out of place near line {}. Fix it.", line));
  }

  // Moves to the next item and returns true, or moves past the closing bracket and returns false.
  bool has_item_before(char closer) {
    text_.skip_all_of(json_separators);
    if (!text_.peek().starts_with(closer)) return true;
    text_.skip(1);
    return false;
  }

  void read_array() {
    text_.skip(1);
    while (has_item_before(']')) {
      const size_t size = measure_inner();
      // A string that no comma follows is not a text record. It is a key of an object that lost its brace, or half of a
      // string with an unescaped quote.
      const std::string_view ahead = text_.peek(size + 256);
      const std::string_view after = rest_after(ahead, size);
      if (ahead[0] != '{' && !after.empty() && !starts_with_one_of(after, ",]")) {
        refuse(formatted("A quote, a bracket or a comma is missing near line {}. Fix it.", text_.line()));
      }
      read_record(size, false);
    }
  }

  void read_wrapper() {
    // A test split is held out only if the file also has something to train on.
    const std::string_view wrapper = text_.peek().substr(0, measure_json(text_.peek()).size);
    bool has_training = wrapper.find("\"train\"") != std::string_view::npos;
    text_.skip(1);
    while (has_item_before('}')) {
      const size_t key_size = measure_inner();
      const std::string key(text_.peek().substr(0, key_size));
      text_.skip(key_size);
      text_.skip_all_of(" \t\n:");
      // This reads ahead, so that the first item of a list is in the buffer.
      measure();
      const std::string_view name = trimmed(key, "\"");
      if (is_list_of_records(key, text_.peek(), names_)) {
        const bool is_test = is_test_split(normalized_key(name));
        has_training = has_training || !is_test;
        records_.set_test_split(is_test && has_training);
        read_array();
      } else {
        const size_t size = measure_inner();
        if (json_holds_text(text_.peek().substr(0, size))) records_.ignore(name);
        text_.skip(size);
      }
    }
    records_.set_test_split(false);
  }

  [[noreturn]] static void refuse(const std::string& cause) { throw UnreadableFile("JSON", cause); }

  TextStream& text_;
  RecordCollector& records_;
  const FieldNames& names_;
};

}  // namespace

bool looks_like_json(std::string_view start) {
  start = trimmed(start);
  if (start == "[]" || start == "{}" || has_mostly_object_lines(start)) return true;
  if (!opens_like_json(start)) return false;
  const JsonSpan first = measure_json(start);
  const std::string_view after = rest_after(start, first.size, json_separators);
  return !first.whole() || after.empty() || starts_with_one_of(after, "{[") || after.starts_with(byte_order_mark);
}

void read_json(TextStream& text, RecordCollector& records) { JsonReader(text, records).read(); }

}  // namespace lullwork::formats
