// Splits one row of CSV or TSV into its cells, with the quoting of RFC 4180.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork::formats {

constexpr size_t max_columns = 10'000;

struct Dialect {
  // The delimiter is a line feed for a table of one column.
  char delimiter = ',';
  // True if a space follows each delimiter, and is not part of the cell.
  bool spaced = false;
};

struct TableRow {
  // A row is `open` if the text ends inside quotes.
  enum class State : uint8_t { whole, open, misquoted, too_wide };

  State state = State::whole;
  std::vector<std::string> cells;
  // This counts the row's bytes, including its line feed.
  size_t size = 0;
  // This counts the cells that a space precedes, outside any quotes.
  size_t spaced_cells = 0;

  // Counts the cells up to the last one that is not blank.
  size_t width() const;
};

TableRow split_row(std::string_view text, const Dialect& dialect);

}  // namespace lullwork::formats
