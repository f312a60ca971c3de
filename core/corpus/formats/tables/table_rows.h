// Splits one row of CSV or TSV into its cells, with the quoting of RFC 4180.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork::formats {

constexpr size_t max_columns = 10'000;

struct Dialect {
  // A line feed, for a table of one column.
  char delimiter = ',';
  // A space follows each delimiter, and is no part of the cell.
  bool spaced = false;
};

struct TableRow {
  // It is open if the text ends inside quotes.
  enum class State : uint8_t { whole, open, misquoted, too_wide };

  State state = State::whole;
  std::vector<std::string> cells;
  // With its line feed.
  size_t size = 0;
  // Those that a space precedes, outside any quotes.
  size_t spaced_cells = 0;

  // The cells up to the last that is not blank.
  size_t width() const;
};

TableRow split_row(std::string_view text, const Dialect& dialect);

}  // namespace lullwork::formats
