#include "core/corpus/formats/tables/table_header.h"

#include <algorithm>
#include <span>

#include "core/base/text/text.h"
#include "core/corpus/schemas/record_schemas.h"

namespace lullwork::formats {
namespace {

constexpr size_t max_title_rows = 20;
// In a file without a table's extension, more lines than this before a header mean that the file is prose.
constexpr size_t max_title_rows_in_text = 3;
constexpr size_t sampled_rows = 100;

struct SampledRow {
  std::vector<std::string> cells;
  size_t width = 0;
  size_t end = 0;
  bool follows_blank = false;
  bool spaced = false;
  std::string_view source;
};
using SampledRows = std::span<const SampledRow>;

// Returns the first rows that are not blank. A broken row has no cells.
std::vector<SampledRow> sample_rows(std::string_view text, size_t pos, char delimiter) {
  std::vector<SampledRow> rows;
  for (bool blank = false; pos < text.size() && rows.size() < sampled_rows;) {
    TableRow row = split_row(text.substr(pos), {delimiter});
    if (row.state == TableRow::State::open && !rows.empty()) break;
    const size_t start = pos;
    const bool whole = row.state == TableRow::State::whole;
    pos = whole ? pos + row.size : std::min(text.size() - 1, text.find('\n', pos)) + 1;
    const size_t width = row.width();
    const bool spaced = width > 1 && !row.cells[0].starts_with(' ') && row.spaced_cells >= width - 1;
    if (width > 0 || !whole)
      rows.push_back({std::move(row.cells), width, pos, blank, spaced, text.substr(start, pos - start)});
    blank = width == 0;
  }
  return rows;
}

size_t count_with_cells(SampledRows rows, size_t cells) {
  return std::ranges::count_if(rows, [&](const SampledRow& row) { return row.cells.size() == cells; });
}

bool is_column_name(std::string_view cell) {
  const bool has_letter = std::ranges::any_of(cell, [](char letter) { return static_cast<uint8_t>(letter) >= 'A'; });
  return has_letter && cell.size() <= 40 && std::ranges::count(cell, ' ') <= 2 && !cell.starts_with(' ') &&
         !cell.ends_with('.') && cell.find_first_of("\t\n,;!?\"'=<>(){}[]|*") == std::string_view::npos;
}

TableHeader header_from(SampledRows rows, size_t i, char delimiter) {
  const SampledRow& row = rows[i];
  const auto end = row.cells.begin() + static_cast<ptrdiff_t>(row.width);
  return {{delimiter, row.spaced}, {row.cells.begin(), end}, row.end, i > 0};
}

bool is_sentence(const SampledRow& row) {
  const std::string_view line = trimmed(row.source);
  return line.size() > 120 || (!line.empty() && std::string_view(".!?:").find(line.back()) != std::string_view::npos);
}

// True if the rows below confirm a header with known names. A line of prose or code can resemble such a header.
bool is_confirmed_by_rows(SampledRows rows, size_t i) {
  const SampledRow& header = rows[i];
  const SampledRows below = rows.subspan(i + 1);
  if (header.width < 2 || i > max_title_rows_in_text || std::ranges::any_of(rows.first(i), is_sentence)) return false;
  // Prose puts a space after each comma, and no quotes around its words.
  if (header.spaced && !header.source.starts_with('"')) return false;
  const size_t fitting = count_with_cells(below, header.cells.size());
  return fitting > 0 && fitting * 5 >= below.size() * 4;
}

// True if the first row is clearly a header, although its names are unknown. A play or a chat log also has two cells on
// each line, but its first cells are speakers, who appear again.
bool is_evident_header(SampledRows rows) {
  const SampledRow& header = rows[0];
  const auto is_one_word = [](const std::string& cell) {
    return is_column_name(cell) && cell.find(' ') == std::string::npos;
  };
  const auto repeats = [&](const SampledRow& row) {
    return row.cells[0] == header.cells[0] && row.cells != header.cells;
  };
  return rows.size() >= 4 && count_with_cells(rows, header.cells.size()) == rows.size() &&
         std::ranges::all_of(header.cells, is_one_word) && std::ranges::none_of(rows, repeats);
}

struct HeaderCandidate {
  std::optional<TableHeader> header;
  size_t known = 0;
};

void find_known_header(SampledRows rows, char delimiter, bool declared_as_table, const FieldNames& names,
                       HeaderCandidate& best) {
  for (size_t i = 0; i < std::min(rows.size(), max_title_rows + 1); ++i) {
    const SampledRow& row = rows[i];
    if (row.cells.size() < 2 || !keys_make_a_record(row.cells, names)) continue;
    // The lines of a Markdown table begin with a bar.
    if (delimiter == '|' && row.cells[0].empty()) continue;
    const size_t known =
        std::ranges::count_if(row.cells, [&](const std::string& cell) { return names.find(cell).has_value(); });
    // A row of data can have a cell that says "text".
    const bool amid_data =
        i > 0 && !row.follows_blank && rows[i - 1].width >= std::max<size_t>(2, row.width) && !rows[i - 1].spaced;
    if (known <= best.known || (known == 1 && amid_data)) continue;
    if (declared_as_table || is_confirmed_by_rows(rows, i)) best = {header_from(rows, i, delimiter), known};
  }
}

// Finds a header without known names. Its columns serve only to tell the owner what was found.
std::optional<TableHeader> find_unknown_header(SampledRows rows, char delimiter, bool declared_as_table) {
  for (size_t i = 0; i < std::min(rows.size(), declared_as_table ? max_title_rows + 1 : 1); ++i) {
    const SampledRow& row = rows[i];
    if (row.width < 2) continue;
    const size_t fitting = count_with_cells(rows.subspan(i), row.cells.size());
    if (declared_as_table ? fitting * 3 >= rows.size() * 2 : is_evident_header(rows))
      return header_from(rows, i, delimiter);
  }
  return std::nullopt;
}

std::optional<TableHeader> find_known_lone_column(std::string_view text, size_t start, const FieldNames& names) {
  const std::vector<SampledRow> rows = sample_rows(text, start, '\n');
  for (size_t i = 0; i < std::min(rows.size(), max_title_rows + 1); ++i) {
    if (keys_make_a_record(rows[i].cells, names)) return header_from(rows, i, '\n');
  }
  return std::nullopt;
}

std::optional<TableHeader> find_other_lone_column(std::string_view text, size_t start) {
  const std::vector<SampledRow> rows = sample_rows(text, start, '\n');
  if (rows.empty()) return TableHeader{{'\n'}, {}, start};
  // A first row of one word is a heading.
  const bool headed =
      rows[0].width == 1 && is_column_name(rows[0].cells[0]) && rows[0].cells[0].find(' ') == std::string::npos;
  if (headed) return header_from(rows, 0, '\n');
  for (const char delimiter : {',', '\t'}) {
    const std::vector<SampledRow> split = sample_rows(text, start, delimiter);
    if (count_with_cells(split, 1) != split.size()) return std::nullopt;
  }
  return TableHeader{{'\n'}, {}, start};
}

}  // namespace

std::optional<TableHeader> find_table_header(std::string_view start, bool named_as_table, const FieldNames& names) {
  // Excel names the delimiter in a first line such as "sep=;".
  const std::string_view first_line = start.substr(0, start.find('\n'));
  const std::string_view hint = trimmed(first_line, "\"");
  const bool hinted = hint.size() == 5 && lower_case(hint).starts_with("sep=") && first_line.size() < start.size();
  const std::string_view delimiters = hinted ? hint.substr(4) : "\t;,|";
  const size_t from = hinted ? first_line.size() + 1 : 0;
  const bool declared_as_table = named_as_table || hinted;

  HeaderCandidate best;
  std::optional<TableHeader> unknown;
  for (const char delimiter : delimiters) {
    const std::vector<SampledRow> rows = sample_rows(start, from, delimiter);
    find_known_header(rows, delimiter, declared_as_table, names, best);
    if (!unknown) unknown = find_unknown_header(rows, delimiter, declared_as_table);
  }
  if (best.header) return best.header;
  // Only its name tells a table of one column from lines of text under a heading.
  if (!declared_as_table) return unknown;
  if (std::optional<TableHeader> lone = find_known_lone_column(start, from, names)) return lone;
  if (unknown) return unknown;
  return find_other_lone_column(start, from);
}

}  // namespace lullwork::formats
