#include "core/base/text/spreadsheet_cell.h"

#include "core/base/text/text.h"

namespace lullwork {

// A spreadsheet treats a cell that begins with = + - or @ as a formula, quoted or not. It may also start a new cell at
// a semicolon or a tab. A leading apostrophe keeps such a cell as text.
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
