#include "core/base/text/spreadsheet_cell.h"

#include "core/base/text/text.h"

namespace lullwork {

// A spreadsheet computes a cell that opens with one of these, quoted or not, and also where it splits the line at
// semicolons or tabs. An apostrophe keeps it text.
std::string spreadsheet_cell(std::string_view text) {
  std::string cell = "\"";
  bool at_start = true;
  for (const char letter : printable(text)) {
    if (at_start && std::string_view("=+-@").find(letter) != std::string_view::npos) cell += '\'';
    at_start = letter == ';' || letter == '\t' || letter == '\n' || (at_start && (letter == ' ' || letter == '"'));
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

}  // namespace lullwork
