// Puts a stranger's text into a CSV file so that no spreadsheet computes it.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// With its quotes.
std::string spreadsheet_cell(std::string_view text);

}  // namespace lullwork
