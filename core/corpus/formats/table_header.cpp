#include "core/corpus/formats/table_header.h"

#include <algorithm>
#include <span>

#include "core/base/text.h"
#include "core/corpus/formats/shapes.h"

namespace lullwork::formats {
namespace {

constexpr size_t max_title_rows = 20;
constexpr size_t sampled_rows = 100;

struct SampledRow {
  std::vector<std::string> cells;
  size_t width = 0;
  size_t end = 0;
  bool follows_blank = false;
  bool spaced = false;
};
using Rows = std::span<const SampledRow>;

// The first rows that are not blank. One that is broken has no cells.
std::vector<SampledRow> sample_rows(std::string_view text, size_t at, char delimiter) {
  std::vector<SampledRow> rows;
  for (bool blank = false; at < text.size() && rows.size() < sampled_rows;) {
    TableRow row = split_row(text.substr(at), {delimiter});
    if (row.state == TableRow::State::open && !rows.empty()) break;
    const bool whole = row.state == TableRow::State::whole;
    at = whole ? at + row.size : std::min(text.size() - 1, text.find('\n', at)) + 1;
    const size_t width = row.width();
    const bool spaced = width > 1 && !row.cells[0].starts_with(' ') && row.spaced_cells >= width - 1;
    if (width > 0 || !whole) rows.push_back({std::move(row.cells), width, at, blank, spaced});
    blank = width == 0;
  }
  return rows;
}

size_t count_with_cells(Rows rows, size_t cells) {
  return std::ranges::count_if(rows, [&](const SampledRow& row) { return row.cells.size() == cells; });
}

bool is_column_name(std::string_view cell) {
  const bool has_letter = std::ranges::any_of(cell, [](char letter) { return static_cast<uint8_t>(letter) >= 'A'; });
  return has_letter && cell.size() <= 40 && std::ranges::count(cell, ' ') <= 2 && !cell.starts_with(' ') &&
         !cell.ends_with('.') && cell.find_first_of("\t\n,;!?\"'=<>(){}[]|*") == std::string_view::npos;
}

TableHeader header_from(const SampledRow& row, char delimiter) {
  return {{delimiter, row.spaced}, {row.cells.begin(), row.cells.begin() + static_cast<ptrdiff_t>(row.width)}, row.end};
}

// Whether the rows bear out a header with known names, which a line of prose or code can resemble.
bool is_borne_out(const SampledRow& header, Rows below, size_t known) {
  const size_t fitting = count_with_cells(below, header.cells.size());
  if (header.width < 2) return false;
  if (header.spaced && known < header.width) return fitting == below.size() && fitting >= 3;
  return fitting > 0 && fitting * 3 >= below.size() * 2;
}

struct Candidate {
  std::optional<TableHeader> header;
  size_t known = 0;
};

void find_known_header(Rows rows, char delimiter, bool trusted, Candidate& best) {
  for (size_t at = 0; at < std::min(rows.size(), max_title_rows + 1); ++at) {
    const SampledRow& row = rows[at];
    if (row.cells.size() < 2 || !keys_make_a_record(row.cells)) continue;
    // The lines of a Markdown table begin with a bar.
    if (delimiter == '|' && row.cells[0].empty()) continue;
    const size_t known = std::ranges::count_if(row.cells, is_known_key);
    // A row of data can have a cell that says "text".
    const bool amid_data =
        at > 0 && !row.follows_blank && rows[at - 1].width >= std::max<size_t>(2, row.width) && !rows[at - 1].spaced;
    if (known <= best.known || (known == 1 && amid_data)) continue;
    if (trusted || is_borne_out(row, rows.subspan(at + 1), known)) best = {header_from(row, delimiter), known};
  }
}

// Its columns serve only to tell the owner what was found.
std::optional<TableHeader> find_unknown_header(Rows rows, char delimiter, bool trusted) {
  for (size_t at = 0; at < std::min(rows.size(), trusted ? max_title_rows + 1 : 1); ++at) {
    const SampledRow& row = rows[at];
    if (row.width < 2) continue;
    const size_t fitting = count_with_cells(rows.subspan(at), row.cells.size());
    const bool evident = fitting == rows.size() && fitting >= 4 && std::ranges::all_of(row.cells, is_column_name);
    if (trusted ? fitting * 3 >= rows.size() * 2 : evident) return header_from(row, delimiter);
  }
  return std::nullopt;
}

std::optional<TableHeader> find_known_lone_column(std::string_view text, size_t start, bool trusted) {
  const std::vector<SampledRow> rows = sample_rows(text, start, '\n');
  for (size_t at = 0; at < std::min(rows.size(), trusted ? max_title_rows + 1 : 1); ++at) {
    const SampledRow& row = rows[at];
    if (!keys_make_a_record(row.cells)) continue;
    if (trusted) return header_from(row, '\n');
    // Prose can have a heading such as "Content", but it has paragraphs, and commas outside quotes.
    const std::vector<SampledRow> by_commas = sample_rows(text, start, ',');
    const bool evident = row.cells[0] == lower_case(row.cells[0]) && rows.size() > 1 &&
                         count_with_cells(by_commas, 1) == by_commas.size() &&
                         std::ranges::none_of(rows, &SampledRow::follows_blank);
    if (evident) return header_from(row, '\n');
  }
  return std::nullopt;
}

std::optional<TableHeader> find_other_lone_column(std::string_view text, size_t start) {
  const std::vector<SampledRow> rows = sample_rows(text, start, '\n');
  if (rows.empty()) return TableHeader{{'\n'}, {}, start};
  // A first row of one word is a heading.
  const bool headed =
      rows[0].width == 1 && is_column_name(rows[0].cells[0]) && rows[0].cells[0].find(' ') == std::string::npos;
  if (headed) return header_from(rows[0], '\n');
  for (const char delimiter : {',', '\t'}) {
    const std::vector<SampledRow> split = sample_rows(text, start, delimiter);
    if (count_with_cells(split, 1) != split.size()) return std::nullopt;
  }
  return TableHeader{{'\n'}, {}, start};
}

}  // namespace

std::optional<TableHeader> find_table_header(std::string_view start, bool named_as_table) {
  // Excel's way to name the delimiter.
  const std::string_view first_line = start.substr(0, start.find('\n'));
  const std::string_view hint = trimmed(first_line, "\"");
  const bool hinted = hint.size() == 5 && lower_case(hint).starts_with("sep=") && first_line.size() < start.size();
  const std::string_view delimiters = hinted ? hint.substr(4) : "\t;,|";
  const size_t from = hinted ? first_line.size() + 1 : 0;
  const bool trusted = named_as_table || hinted;

  Candidate best;
  std::optional<TableHeader> unknown;
  for (const char delimiter : delimiters) {
    const std::vector<SampledRow> rows = sample_rows(start, from, delimiter);
    find_known_header(rows, delimiter, trusted, best);
    if (!unknown) unknown = find_unknown_header(rows, delimiter, trusted);
  }
  if (best.header) return best.header;
  if (std::optional<TableHeader> lone = find_known_lone_column(start, from, trusted)) return lone;
  if (unknown || !trusted) return unknown;
  return find_other_lone_column(start, from);
}

}  // namespace lullwork::formats
