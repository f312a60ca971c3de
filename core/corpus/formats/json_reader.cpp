#include "core/corpus/formats/json_reader.h"

#include <algorithm>

#include "core/corpus/formats/json_values.h"
#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/shapes.h"

namespace lullwork::formats {
namespace {

using State = Extent::State;
constexpr std::string_view spaces = " \t\n";
constexpr std::string_view separators = " \t\n,";

std::string_view past(std::string_view text, size_t bytes, std::string_view skipped = spaces) {
  return text.substr(std::min(text.size(), text.find_first_not_of(skipped, bytes)));
}

bool starts_with_one_of(std::string_view text, std::string_view letters) {
  return !text.empty() && letters.find(text[0]) != std::string_view::npos;
}

// Whether a string opens the text, and one of these letters follows it.
bool has_string_before(std::string_view text, std::string_view letters) {
  if (!text.starts_with('"')) return false;
  const Extent string = measure_json(text);
  return string.state == State::cut_short || (string.whole() && starts_with_one_of(past(text, string.size), letters));
}

bool opens_like_json(std::string_view text) {
  const std::string_view inner = past(text, 0, " \t\n[");
  if (inner.starts_with('{')) return has_string_before(past(inner, 1), ":");
  if (measure_json(text).state == State::too_deep) return true;
  return text.starts_with('[') && has_string_before(inner, ",]");
}

// This holds even if the first line is broken or a title.
bool has_mostly_object_lines(std::string_view text) {
  int lines = 0;
  int objects = 0;
  for (; !text.empty() && lines < 200; text = past(text, text.find('\n'), "\n")) {
    ++lines;
    objects += text.starts_with("{\"") || text.starts_with("{'") || text.starts_with("{ \"") ? 1 : 0;
  }
  return objects >= 2 && objects * 2 > lines;
}

// Null if there is none, or it cannot be read.
Value value_at(std::string_view item, const FieldNames& names) {
  const Extent extent = measure_json(item);
  try {
    return extent.whole() && extent.size <= max_record_bytes ? parse_json(item.substr(0, extent.size), names) : Value{};
  } catch (const Unusable&) {
    return {};
  }
}

// A bad first item must not hide the rest.
bool holds_records(std::string_view array, const FieldNames& names) {
  constexpr int items_tried = 20;
  std::string_view rest = past(array, 1);
  for (int tried = 0; tried < items_tried && rest.starts_with('{'); ++tried) {
    const Value item = value_at(rest, names);
    if (is_message(item) || std::ranges::count(item.keys, "role", plain_key) > 0) return false;
    if (keys_make_a_record(item.keys, names)) return true;
    rest = past(rest, std::max<size_t>(1, measure_json(rest).size), separators);
  }
  return false;
}

bool is_list_of_records(std::string_view key, std::string_view value, const FieldNames& names) {
  if (!value.starts_with('[')) return false;
  const std::string name = plain_key(trimmed(key, "\""));
  for (const char* const usual : {"data", "records", "rows", "items", "examples", "texts", "documents", "train", "test",
                                  "validation", "valid", "dev", "eval"}) {
    if (name == usual) return true;
  }
  return (!names.find(name) || is_messages_key(name, names)) && holds_records(value, names);
}

// Whether the object, as far as it can be seen, holds a list of records and is no record itself. In one that is
// `alone` in its file, a text beside such a list only describes it.
bool wraps_records(std::string_view object, const FieldNames& names, bool alone = false) {
  bool found = false;
  bool certain = false;
  std::vector<std::string> other_keys;
  for (std::string_view rest = past(object, 1); rest.starts_with('"') && other_keys.size() < max_record_values;) {
    const std::string_view key = rest.substr(0, measure_json(rest).size);
    rest = past(rest, key.size(), " \t\n:");
    if (is_list_of_records(key, rest, names)) {
      found = true;
      certain = certain || (alone && holds_records(rest, names));
    } else {
      other_keys.emplace_back(trimmed(key, "\""));
    }
    const Extent value = measure_json(rest);
    if (!value.whole()) break;
    rest = past(rest, value.size, separators);
  }
  const auto has_messages = [&](const std::string& key) { return is_messages_key(key, names); };
  return found && (certain ? std::ranges::none_of(other_keys, has_messages) : !keys_make_a_record(other_keys, names));
}

// The items of a list have commas between them, and the lines of JSONL have none.
bool is_followed_by_lines(std::string_view text) {
  const std::string_view next = past(text, text.find('\n'));
  if (!next.starts_with('{')) return false;
  const Extent line = measure_json(next);
  return line.whole() && past(next, line.size).starts_with('{');
}

class JsonReader {
 public:
  JsonReader(TextStream& text, Collector& records) : text_(text), records_(records), names_(records.names()) {}

  void read() {
    for (bool first = true; skip_to_value(); first = false) read_outermost(first);
  }

 private:
  bool skip_to_value() {
    text_.skip_all_of(separators);
    while (text_.peek(byte_order_mark.size()).starts_with(byte_order_mark)) {
      text_.skip(byte_order_mark.size());
      text_.skip_all_of(separators);
    }
    return !text_.peek().empty();
  }

  // Looks ahead until the next value ends or passes the limit.
  Extent measure() {
    for (size_t wanted = 1;;) {
      const std::string_view ahead = text_.peek(wanted);
      const Extent extent = measure_json(ahead);
      if (extent.state != State::cut_short || text_.sees_end() || extent.size > max_record_bytes) return extent;
      wanted = std::min(2 * ahead.size() + 1, max_record_bytes + 1);
    }
  }

  void read_outermost(bool first) {
    const Extent extent = measure();
    const std::string_view ahead = text_.peek(extent.size + 16);
    const bool large = extent.size > max_record_bytes;
    const bool may_stream = first || large || extent.whole();
    if (may_stream && ahead[0] == '[' && !is_message(value_at(past(ahead, 1), names_))) return read_array();

    const bool alone = first && (large || (extent.whole() && past(ahead, extent.size).empty()));
    if (alone && ahead[0] == '{' && wraps_records(ahead, names_, alone)) return read_wrapper();

    const std::string_view after = past(ahead, extent.size, " \t");
    const bool ends_well = after.empty() || starts_with_one_of(after, ahead[0] == '"' ? "\n" : "\n,{[\xEF");
    if (extent.whole() && !large && ends_well) return take(extent.size, true);
    if (may_stream && ahead[0] == '{' && wraps_records(ahead, names_) && (large || !is_followed_by_lines(ahead)))
      return read_wrapper();

    const Unusable broken("broken JSON", excerpt(ahead));
    const Unusable limit = large ? too_large() : too_deep();
    records_.drop(large || extent.state == State::too_deep ? limit : broken, text_.line());
    const bool pretty = starts_with_one_of(ahead, "{[") && past(ahead, 1, " \t").starts_with('\n');
    text_.skip_line();
    while (pretty && !text_.peek().empty() && !starts_with_one_of(text_.peek(), "{[")) text_.skip_line();
  }

  void take(size_t size, bool may_wrap) {
    const std::string_view source = text_.peek().substr(0, size);
    try {
      Value value = parse_json(source, names_);
      records_.keep_value(value, text_.line());
    } catch (const Unusable& why) {
      if (may_wrap && source[0] == '{' && wraps_records(source, names_)) return read_wrapper();
      records_.drop(why, text_.line());
    }
    text_.skip(size);
  }

  // The size of a value inside an array or a wrapper.
  size_t measure_inner() {
    const Extent extent = measure();
    if (extent.whole() && extent.size <= max_record_bytes) return extent.size;
    if (extent.size > max_record_bytes) {
      refuse(formatted("The record on line {} is larger than the limit of {} MiB. Split or remove it.", text_.line(),
                       max_record_bytes >> 20));
    }
    if (extent.state == State::too_deep) {
      refuse(formatted("Line {} is nested deeper than the limit of {} levels.", text_.line(), max_nesting));
    }
    const int64_t line = text_.line() + count_line_feeds(text_.peek().substr(0, extent.size));
    if (extent.state == State::cut_short) refuse(formatted("It is cut off at line {}. Save or copy it again.", line));
    refuse(formatted("A quote, a bracket or a comma is missing or out of place near line {}. Mend it.", line));
  }

  // Moves to the next item, or past the closing bracket.
  bool has_item_before(char closer) {
    text_.skip_all_of(separators);
    if (!text_.peek().starts_with(closer)) return true;
    text_.skip(1);
    return false;
  }

  void read_array() {
    text_.skip(1);
    while (has_item_before(']')) {
      const size_t size = measure_inner();
      // The keys of an object that lost its brace, or the halves of a string with a bare quote, are no texts.
      const std::string_view ahead = text_.peek(size + 256);
      const std::string_view after = past(ahead, size);
      if (ahead[0] != '{' && !after.empty() && !starts_with_one_of(after, ",]")) {
        refuse(formatted("A quote, a bracket or a comma is missing near line {}. Mend it.", text_.line()));
      }
      take(size, false);
    }
  }

  void read_wrapper() {
    // A test split is set apart only where there is something else to train on.
    const std::string_view wrapper = text_.peek().substr(0, measure_json(text_.peek()).size);
    bool has_training = wrapper.find("\"train\"") != std::string_view::npos;
    text_.skip(1);
    while (has_item_before('}')) {
      const size_t key_size = measure_inner();
      const std::string key(text_.peek().substr(0, key_size));
      text_.skip(key_size);
      text_.skip_all_of(" \t\n:");
      // Brings the first item of a list into view.
      measure();
      const std::string_view name = trimmed(key, "\"");
      if (is_list_of_records(key, text_.peek(), names_)) {
        const bool is_test = is_test_split(plain_key(name));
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

  [[noreturn]] static void refuse(const std::string& cause) { throw Unreadable("JSON", cause); }

  TextStream& text_;
  Collector& records_;
  const FieldNames& names_;
};

}  // namespace

bool looks_like_json(std::string_view start) {
  start = trimmed(start);
  if (start == "[]" || start == "{}" || has_mostly_object_lines(start)) return true;
  if (!opens_like_json(start)) return false;
  const Extent first = measure_json(start);
  const std::string_view after = past(start, first.size, separators);
  return !first.whole() || after.empty() || starts_with_one_of(after, "{[") || after.starts_with(byte_order_mark);
}

void read_json(TextStream& text, Collector& records) { JsonReader(text, records).read(); }

}  // namespace lullwork::formats
