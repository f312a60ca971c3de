#include "core/corpus/formats/collector.h"

#include "core/corpus/formats/shapes.h"

namespace lullwork::formats {

void Collector::keep(Record record, int64_t line) {
  kept_any_ = true;
  record.line = line;
  sink_.keep(std::move(record));
}

void Collector::drop(const Unusable& why, int64_t line) {
  const Dropped dropped = {why.reason(), line, why.what()};
  if (!first_drop_) first_drop_ = dropped;
  sink_.drop(dropped);
}

void Collector::take(Value& value, int64_t line) {
  try {
    keep(record_from(value), line);
  } catch (const Unusable& why) {
    drop(why, line);
  }
}

void Collector::finish(bool named) const {
  if (kept_any_) return;
  if (!first_drop_) return sink_.drop({"empty file"});
  if (!named) return;
  const std::string detail = first_drop_->detail.empty() ? "" : formatted(" ({})", first_drop_->detail);
  throw NotData("no usable record", formatted("None of its records is usable. The first is on line {}: {}{}. {}",
                                              first_drop_->line, first_drop_->reason, detail, shapes_advice));
}

}  // namespace lullwork::formats
