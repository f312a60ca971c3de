#include "core/corpus/formats/collector.h"

#include <utility>

#include "core/corpus/formats/conversations.h"
#include "core/corpus/formats/shapes.h"
#include "core/corpus/formats/text_markers.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

// A shorter start of a document waits for the next piece, since long documents are told apart by their first piece.
constexpr size_t least_piece_bytes = size_t{256} << 10;
// Records can have keys without end, such as dates or names.
constexpr size_t max_ignored_fields = 200;

}  // namespace

void Collector::pass_on(Record record) {
  kept_any_ = true;
  in_document_ = record.continues;
  record.line = line_;
  record.in_test_split = in_test_split_;
  sink_.keep(std::move(record));
}

void Collector::advance(std::string_view& text, size_t bytes) {
  if (counts_lines_) line_ += count_line_feeds(text.substr(0, bytes));
  text.remove_prefix(bytes);
}

void Collector::keep_conversations(std::string_view& text, bool continues) {
  while (!is_blank(text)) {
    const size_t size = measure_conversation(text);
    // The last one may go on in the next piece.
    if (continues && size == text.size() && size <= max_record_bytes) return;
    try {
      if (size > max_record_bytes) throw too_large();
      Conversation messages = parse_turns(text.substr(0, size));
      finish_conversation(messages);
      pass_on({.messages = std::move(messages)});
    } catch (const Unusable& why) {
      drop(why, line_);
    }
    advance(text, size);
  }
}

void Collector::end_document(std::string_view text) {
  if (in_document_) return pass_on({.text = std::string(text)});
  if (opens_with_turn(text)) {
    const int64_t first_line = line_;
    keep_conversations(text, false);
    line_ = first_line;
  } else if (text = without_start_marker(text); !is_blank(text)) {
    pass_on({.text = std::string(text)});
  }
}

void Collector::keep(Record record, int64_t line) {
  if (waiting_.empty()) line_ = line;
  if (!record.messages.empty()) return pass_on(std::move(record));
  const std::string whole = waiting_.empty() ? std::move(record.text) : std::exchange(waiting_, {}) + record.text;
  std::string_view text = whole;
  for (EndMarker marker = find_end_marker(text); marker.found(); marker = find_end_marker(text)) {
    // The line feeds around a marker, and the spaces after it, only set it apart.
    const std::string_view document = text.substr(0, marker.start);
    end_document(document.substr(0, document.find_last_not_of('\n') + 1));
    const size_t after_spaces = text.find_first_not_of(" \t", marker.start + marker.size);
    advance(text, std::min(text.size(), text.find_first_not_of('\n', after_spaces)));
  }
  if (!record.continues) return end_document(text);
  if (!in_document_ && opens_with_turn(text)) {
    keep_conversations(text, true);
    waiting_ = text;
  } else if (!in_document_ && text.size() < least_piece_bytes) {
    waiting_ = text;
  } else {
    pass_on({.text = std::string(in_document_ ? text : without_start_marker(text)), .continues = true});
  }
}

void Collector::drop(const Unusable& why, int64_t line) {
  const Dropped dropped = {why.reason(), line, why.what()};
  if (!first_drop_) first_drop_ = dropped;
  ++drops_;
  sink_.drop(dropped);
}

void Collector::keep_value(Value& value, int64_t line) {
  Record record = record_from(value, names_);
  if (record.messages.empty() && is_blank(without_end_markers(without_start_marker(record.text)))) {
    throw Unusable("empty record");
  }
  ignore_leftovers(value, "");
  counts_lines_ = false;
  keep(std::move(record), line);
}

void Collector::take(Value& value, int64_t line) {
  try {
    keep_value(value, line);
  } catch (const Unusable& why) {
    drop(why, line);
  }
}

void Collector::ignore_leftovers(const Value& value, const std::string& prefix) {
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Value& item = value.items[i];
    if (!holds_text(item)) continue;
    if (value.kind == Value::Kind::list) {
      ignore_leftovers(item, prefix);
    } else if (prefix.empty() && item.kind == Value::Kind::list && item.items[0].kind == Value::Kind::object) {
      ignore_leftovers(item, value.keys[i] + ".");
    } else {
      ignore(prefix + value.keys[i]);
    }
  }
}

void Collector::ignore(std::string_view field) {
  if (ignored_.size() == max_ignored_fields || ignored_.contains(field)) return;
  sink_.note({FileNote::Kind::ignored_field, *ignored_.emplace(field).first});
}

void Collector::finish(bool named) const {
  if (kept_any_) return;
  if (!first_drop_) return sink_.drop({"empty file"});
  if (!named) return;
  const auto& [reason, line, detail] = *first_drop_;
  // Such records were understood, so they are counted like any other that is dropped.
  if (is_among(reason, {"tool calls", "preference data", "answer labelled as bad"})) return;
  const bool misnamed = is_among(reason, {"no known keys", "no answer", "empty record"});
  throw NotData("no usable record",
                formatted("None of its records is usable: {} dropped. The first is on line {}: {}{}.{}",
                          with_commas(drops_), line, reason, detail.empty() ? "" : formatted(" ({})", detail),
                          misnamed ? " " + shapes_advice({}) : ""));
}

}  // namespace lullwork::formats
