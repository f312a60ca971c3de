#include "core/corpus/formats/tables/table_rows.h"

#include "core/corpus/schemas/conversations.h"

namespace lullwork::formats {
namespace {

using State = TableRow::State;
constexpr size_t npos = std::string_view::npos;

size_t skip_spaces(std::string_view text, size_t pos) {
  while (pos < text.size() && text[pos] == ' ') ++pos;
  return pos;
}

// Returns the offset after the closing quote, or npos.
size_t read_quoted(std::string_view text, size_t opening, std::string& cell) {
  for (size_t pos = opening + 1;;) {
    const size_t quote = text.find('"', pos);
    if (quote == npos) return npos;
    cell += text.substr(pos, quote - pos);
    if (!text.substr(quote + 1).starts_with('"')) return quote + 1;
    cell += '"';
    pos = quote + 2;
  }
}

}  // namespace

size_t TableRow::width() const {
  size_t count = cells.size();
  while (count > 0 && is_blank(cells[count - 1])) --count;
  return count;
}

TableRow split_row(std::string_view text, const Dialect& dialect) {
  TableRow row;
  const auto ends_cell = [&](size_t pos) {
    return pos == text.size() || text[pos] == dialect.delimiter || text[pos] == '\n';
  };
  size_t line_end = std::min(text.size(), text.find('\n'));
  for (size_t pos = 0; row.cells.size() < max_columns; ++pos) {
    std::string& cell = row.cells.emplace_back();
    const size_t first = skip_spaces(text, pos);
    row.spaced_cells += first > pos ? 1 : 0;
    size_t end = npos;
    if (text.substr(first).starts_with('"')) {
      end = read_quoted(text, first, cell);
      if (end == npos) return {.state = State::open, .size = text.size()};
      end = skip_spaces(text, end);
      if (end > line_end && !ends_cell(end)) return {.state = State::misquoted, .size = end};
      if (end > line_end) line_end = std::min(text.size(), text.find('\n', end));
    }
    // A cell that merely begins with a quotation is taken as it stands.
    if (end == npos || !ends_cell(end)) {
      if (dialect.spaced) pos = first;
      end = std::min(line_end, text.substr(0, line_end).find(dialect.delimiter, pos));
      cell = text.substr(pos, end - pos);
    }
    pos = end;
    row.size = std::min(text.size(), pos + 1);
    if (pos == line_end) return row;
  }
  return {.state = State::too_wide, .size = row.size};
}

}  // namespace lullwork::formats
