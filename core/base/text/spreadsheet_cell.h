// This function puts untrusted text into a CSV file so that no spreadsheet runs it as a formula.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Returns the cell with the quotes around it.
std::string spreadsheet_cell(std::string_view text);

}  // namespace lullwork
