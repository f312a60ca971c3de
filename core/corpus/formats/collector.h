// Hands one file's records to the sink, and notices a file in which none is usable.
#pragma once

#include "core/corpus/formats/problems.h"
#include "core/corpus/formats/value.h"
#include "core/corpus/records.h"

namespace lullwork::formats {

class Collector {
 public:
  explicit Collector(const RecordSink& sink) : sink_(sink) {}

  void keep(Record record, int64_t line);
  void drop(const Unusable& why, int64_t line);
  // Keeps or drops it.
  void take(Value& value, int64_t line);

  // Reports an empty file. Throws NotData if the file was named and all of its records were dropped.
  void finish(bool named) const;

 private:
  const RecordSink& sink_;
  bool kept_any_ = false;
  std::optional<Dropped> first_drop_;
};

}  // namespace lullwork::formats
