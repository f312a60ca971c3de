#include "core/corpus/formats/tables/table_reader.h"

#include <algorithm>

#include "core/corpus/schemas/conversations.h"
#include "core/corpus/schemas/record_schemas.h"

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

UnusableRecord fault_of(const TableRow& row, std::string_view source) {
  if (row.state == State::too_wide) return UnusableRecord("record too large", "the limit is 10,000 columns");
  if (row.state == State::whole) return too_large();
  return UnusableRecord("quote that is not closed", excerpt(source));
}

// Reports each of these columns in which the row has text, and takes it off the list.
void note_unused(std::vector<size_t>& unused, const std::vector<std::string>& columns, const TableRow& row,
                 RecordCollector& records) {
  std::erase_if(unused, [&](size_t column) {
    if (!holds_text(row.cells[column])) return false;
    records.ignore(is_blank(columns[column]) ? formatted("(column {})", column + 1)
                                             : std::string(trimmed(columns[column])));
    return true;
  });
}

}  // namespace

void read_table(TextStream& text, const TableHeader& header, RecordCollector& records) {
  const std::vector<std::string> columns =
      usable_columns(header.columns.empty() ? std::vector<std::string>{"text"} : header.columns, records.names());
  Value record = {.kind = Value::Kind::object};
  std::vector<size_t> used;
  // These are the other columns. Each leaves the list once it has been reported as holding text.
  std::vector<size_t> unused;
  for (size_t column = 0; column < columns.size(); ++column) {
    const bool known = records.names().find(columns[column]).has_value();
    (known ? used : unused).push_back(column);
    if (known) record.keys.push_back(columns[column]);
  }
  record.items.resize(used.size());

  if (header.has_title) records.ignore("(the lines above the header)");
  text.skip(header.size);
  while (!text.peek().empty()) {
    TableRow row = next_row(text, header.dialect);
    const int64_t line = text.line();
    if (row.state == State::open && row.size > max_record_bytes) {
      throw UnreadableFile("a table",
                           formatted("The row on line {} is larger than the limit of {} MiB, or its quote is "
                                     "not closed. Fix or remove it.",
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
      records.drop(
          UnusableRecord("more cells than columns",
                         formatted("{} for {}; put quotes around text with a delimiter", width, columns.size())),
          line);
      continue;
    }
    row.cells.resize(columns.size());
    // Concatenated tables repeat their header.
    const auto same = [](const std::string& cell, const std::string& name) { return trimmed(cell) == trimmed(name); };
    if (width == 0 || std::ranges::equal(row.cells, header.columns, same)) continue;
    note_unused(unused, columns, row, records);
    for (size_t i = 0; i < used.size(); ++i) record.items[i] = {Value::Kind::text, std::move(row.cells[used[i]])};
    records.keep_or_drop(record, line);
  }
}

}  // namespace lullwork::formats
