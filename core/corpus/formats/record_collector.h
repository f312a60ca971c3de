// Passes one file's records to the sink, and reports a file in which none is usable.
#pragma once

#include <set>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/records.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {

class RecordCollector {
 public:
  RecordCollector(const RecordSink& sink, const ReadOptions& options) : sink_(sink), names_(options) {}

  const FieldNames& names() const { return names_; }

  // Passes on a record. A text is split into documents and conversations wherever it has markers for them.
  void keep(Record record, int64_t line);
  void drop(const UnusableRecord& why, int64_t line);
  // Passes on the record that the value holds, and notes the fields that it leaves unused. Throws UnusableRecord.
  void keep_value(Value& value, int64_t line);
  // Works like keep_value(), but drops an unusable record instead of throwing.
  void keep_or_drop(Value& value, int64_t line);
  // Notes a field that holds text and is not trained on.
  void ignore(std::string_view field);
  // Says whether the records from here on belong to a test split.
  void set_test_split(bool in_test_split) { in_test_split_ = in_test_split; }

  // Reports an empty file. Throws UnusableFile if the file was named and none of its records was understood.
  void finish(bool named_by_owner) const;

 private:
  void emit(Record record);
  // The next two functions consume the start of `text`, and count its lines.
  void advance(std::string_view& text, size_t bytes);
  void keep_conversations(std::string_view& text, bool continues);
  void keep_lines_as_prompts(std::string_view& text, bool continues);
  void end_document(std::string_view text);
  void ignore_leftovers(const Value& value, const std::string& prefix);

  const RecordSink& sink_;
  FieldNames names_;
  bool kept_any_ = false;
  int64_t drops_ = 0;
  std::optional<Dropped> first_drop_;
  std::set<std::string, std::less<>> ignored_;
  bool in_test_split_ = false;

  // These hold the start of a document that waits for the next chunk of its file, and the line on which it begins.
  std::string waiting_;
  int64_t line_ = 0;
  // False within a field of a record, whose lines are not the file's.
  bool counts_lines_ = true;
  // True once a chunk of the current document has been passed on.
  bool in_document_ = false;
};

}  // namespace lullwork::formats
