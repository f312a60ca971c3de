#include "core/corpus/formats/table_reader.h"

#include <algorithm>

#include "core/corpus/formats/shapes.h"

namespace lullwork::formats {
namespace {

using State = TableRow::State;

// Looks ahead until the row ends or passes the limit.
TableRow next_row(TextStream& text, const Dialect& dialect) {
  for (size_t wanted = 1;;) {
    const std::string_view ahead = text.peek(wanted);
    TableRow row = split_row(ahead, dialect);
    if (row.size < ahead.size() || text.sees_end() || row.size > max_record_bytes) return row;
    wanted = std::min(2 * ahead.size() + 1, max_record_bytes + 1);
  }
}

Unusable fault_of(const TableRow& row, std::string_view source) {
  if (row.state == State::too_wide) return Unusable("record too large", "the limit is 10,000 columns");
  if (row.state == State::whole) return too_large();
  return Unusable("quote that is not closed", excerpt(source));
}

}  // namespace

void read_table(TextStream& text, const TableHeader& header, Collector& records) {
  const std::vector<std::string> columns =
      usable_columns(header.columns.empty() ? std::vector<std::string>{"text"} : header.columns);
  Value record = {.kind = Value::Kind::object};
  std::vector<size_t> used;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!is_known_key(columns[column])) continue;
    used.push_back(column);
    record.keys.push_back(columns[column]);
  }
  record.items.resize(used.size());

  text.skip(header.size);
  while (!text.peek().empty()) {
    TableRow row = next_row(text, header.dialect);
    const int64_t line = text.line();
    if (row.state == State::open && row.size > max_record_bytes) {
      throw Unreadable("a table", formatted("The row on line {} is larger than the limit of {} MiB, or its quote is "
                                            "not closed. Mend or remove it.",
                                            line, max_record_bytes >> 20));
    }
    if (row.state != State::whole || row.size > max_record_bytes) {
      records.drop(fault_of(row, text.peek()), line);
      if (row.state == State::whole) text.skip(row.size - 1);
      text.skip_line();
      continue;
    }
    text.skip(row.size);
    const size_t width = row.width();
    if (width > columns.size()) {
      records.drop(Unusable("more cells than columns",
                            formatted("{} for {}; put quotes around text with a delimiter", width, columns.size())),
                   line);
      continue;
    }
    row.cells.resize(columns.size());
    // Tables that were joined repeat their header.
    const auto same = [](const std::string& cell, const std::string& name) { return trimmed(cell) == trimmed(name); };
    if (width == 0 || std::ranges::equal(row.cells, header.columns, same)) continue;
    for (size_t at = 0; at < used.size(); ++at) record.items[at] = {Value::Kind::text, std::move(row.cells[used[at]])};
    records.take(record, line);
  }
}

}  // namespace lullwork::formats
