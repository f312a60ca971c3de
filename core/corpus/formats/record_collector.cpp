#include "core/corpus/formats/record_collector.h"

#include <utility>

#include "core/corpus/schemas/conversations.h"
#include "core/corpus/schemas/record_schemas.h"
#include "core/corpus/schemas/text_markers.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

// A shorter start of a document waits for the next chunk, because deduplication looks at a long document's first chunk.
constexpr size_t min_first_chunk_bytes = size_t{256} << 10;
// This limit is needed because keys such as dates or names can differ in every record.
constexpr size_t max_ignored_fields = 200;

}  // namespace

void RecordCollector::emit(Record record) {
  if ((names_.reads_preferences() && record.rejected.empty()) || (names_.reads_choices() && record.choices.empty())) {
    if (std::exchange(in_document_, record.continues)) return;
    drop(names_.reads_choices()
             ? UnusableRecord("no choices", R"(a question needs "question", "choices" and "answer")")
             : UnusableRecord("no rejected answer", R"(a pair needs "prompt", "chosen" and "rejected")"),
         line_);
    return;
  }
  kept_any_ = true;
  in_document_ = record.continues;
  record.line = line_;
  record.in_test_split = in_test_split_;
  sink_.keep(std::move(record));
}

void RecordCollector::advance(std::string_view& text, size_t bytes) {
  if (counts_lines_) line_ += count_line_feeds(text.substr(0, bytes));
  text.remove_prefix(bytes);
}

void RecordCollector::keep_conversations(std::string_view& text, bool continues) {
  while (!is_blank(text)) {
    const size_t size = measure_conversation(text);
    // The last conversation may continue in the next chunk.
    if (continues && size == text.size() && size <= max_record_bytes) return;
    try {
      if (size > max_record_bytes) throw too_large();
      Conversation messages = parse_turns(text.substr(0, size));
      finish_conversation(messages, names_.reads_prompts());
      emit({.messages = std::move(messages)});
    } catch (const UnusableRecord& why) {
      drop(why, line_);
    }
    advance(text, size);
  }
}

void RecordCollector::keep_lines_as_prompts(std::string_view& text, bool continues) {
  while (!text.empty()) {
    // A text in a table or in JSON is one prompt, however many lines it has.
    const size_t end = counts_lines_ ? text.find('\n') : std::string_view::npos;
    if (continues && end == std::string_view::npos && text.size() <= max_record_bytes) return;
    const std::string_view line = trimmed(text.substr(0, end));
    if (line.size() > max_record_bytes) {
      drop(too_large(), line_);
    } else if (!is_blank(line)) {
      emit({.messages = {{"user", std::string(line)}}});
    }
    advance(text, std::min(end, text.size() - 1) + 1);
  }
}

void RecordCollector::end_document(std::string_view text) {
  if (in_document_) return emit({.text = std::string(text)});
  if (opens_with_turn(text)) {
    const int64_t first_line = line_;
    keep_conversations(text, false);
    line_ = first_line;
  } else if (names_.reads_prompts()) {
    const int64_t first_line = line_;
    keep_lines_as_prompts(text, false);
    line_ = first_line;
  } else if (text = without_start_marker(text); !is_blank(text)) {
    emit({.text = std::string(text)});
  }
}

void RecordCollector::keep(Record record, int64_t line) {
  if (waiting_.empty()) line_ = line;
  if (!record.messages.empty() || !record.choices.empty()) return emit(std::move(record));
  const std::string whole = waiting_.empty() ? std::move(record.text) : std::exchange(waiting_, {}) + record.text;
  std::string_view text = whole;
  for (EndMarker marker = find_end_marker(text); marker.found(); marker = find_end_marker(text)) {
    // The line feeds around a marker and the spaces after it are not part of either document.
    const std::string_view document = text.substr(0, marker.start);
    end_document(document.substr(0, document.find_last_not_of('\n') + 1));
    const size_t after_spaces = text.find_first_not_of(" \t", marker.start + marker.size);
    advance(text, std::min(text.size(), text.find_first_not_of('\n', after_spaces)));
  }
  if (!record.continues) return end_document(text);
  if (!in_document_ && opens_with_turn(text)) {
    keep_conversations(text, true);
    waiting_ = text;
  } else if (names_.reads_prompts()) {
    keep_lines_as_prompts(text, true);
    waiting_ = text;
  } else if (!in_document_ && text.size() < min_first_chunk_bytes) {
    waiting_ = text;
  } else {
    emit({.text = std::string(in_document_ ? text : without_start_marker(text)), .continues = true});
  }
}

void RecordCollector::drop(const UnusableRecord& why, int64_t line) {
  const Dropped dropped = {why.reason(), line, why.what()};
  if (!first_drop_) first_drop_ = dropped;
  ++drops_;
  sink_.drop(dropped);
}

void RecordCollector::keep_value(Value& value, int64_t line) {
  Record record = record_from(value, names_);
  if (record.messages.empty() && is_blank(without_end_markers(without_start_marker(record.text)))) {
    throw UnusableRecord("empty record");
  }
  ignore_leftovers(value, "");
  counts_lines_ = false;
  keep(std::move(record), line);
}

void RecordCollector::keep_or_drop(Value& value, int64_t line) {
  try {
    keep_value(value, line);
  } catch (const UnusableRecord& why) {
    drop(why, line);
  }
}

void RecordCollector::ignore_leftovers(const Value& value, const std::string& prefix) {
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

void RecordCollector::ignore(std::string_view field) {
  if (ignored_.size() == max_ignored_fields || ignored_.contains(field)) return;
  sink_.note({FileNote::Kind::ignored_field, *ignored_.emplace(field).first});
}

void RecordCollector::finish(bool named_by_owner) const {
  if (kept_any_) return;
  if (!first_drop_) return sink_.drop({"empty file"});
  if (!named_by_owner) return;
  const auto& [reason, line, detail] = *first_drop_;
  // Such records were understood, so they are counted like any other that is dropped.
  if (is_among(reason, {"preference data", "answer labelled as bad"})) return;
  const bool misnamed = is_among(reason, {"no known keys", "no answer", "empty record"});
  throw UnusableFile("no usable record",
                     formatted("None of its records is usable: {} dropped. The first is on line {}: {}{}.{}",
                               with_commas(drops_), line, reason, detail.empty() ? "" : formatted(" ({})", detail),
                               misnamed ? " " + schema_advice({}) : ""));
}

}  // namespace lullwork::formats
