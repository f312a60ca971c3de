// Hands one file's records to the sink, and notices a file in which none is usable.
#pragma once

#include <set>

#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/problems.h"
#include "core/corpus/records.h"

namespace lullwork::formats {

class Collector {
 public:
  Collector(const RecordSink& sink, const ReadOptions& options) : sink_(sink), names_(options) {}

  const FieldNames& names() const { return names_; }

  // A text becomes as many documents and conversations as its markers say.
  void keep(Record record, int64_t line);
  void drop(const Unusable& why, int64_t line);
  // Keeps the record in the value, and notes the fields that it leaves unused. Throws Unusable.
  void keep_value(Value& value, int64_t line);
  // The same, but drops what is unusable.
  void take(Value& value, int64_t line);
  // For a field that holds text and is not trained on.
  void ignore(std::string_view field);
  // Says whether the records from here on belong to a test split.
  void set_test_split(bool in_test_split) { in_test_split_ = in_test_split; }

  // Reports an empty file. Throws NotData if the file was named and none of its records was understood.
  void finish(bool named) const;

 private:
  void pass_on(Record record);
  // These take text off the start of `text`, and count its lines.
  void advance(std::string_view& text, size_t bytes);
  void keep_conversations(std::string_view& text, bool continues);
  void end_document(std::string_view text);
  void ignore_leftovers(const Value& value, const std::string& prefix);

  const RecordSink& sink_;
  FieldNames names_;
  bool kept_any_ = false;
  int64_t drops_ = 0;
  std::optional<Dropped> first_drop_;
  std::set<std::string, std::less<>> ignored_;
  bool in_test_split_ = false;

  // The start of a document that waits for the next piece of its file, and the line on which it begins.
  std::string waiting_;
  int64_t line_ = 0;
  // False within a field of a record, whose lines are not the file's.
  bool counts_lines_ = true;
  // True once a piece of the present document has been passed on.
  bool in_document_ = false;
};

}  // namespace lullwork::formats
