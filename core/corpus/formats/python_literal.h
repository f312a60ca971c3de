// Reads a list as Python prints it, which is how pandas and numpy put one into the cell of a table.
#pragma once

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

// Parses lists, tuples, dictionaries, strings, numbers, True, False and None. Throws UnusableRecord.
Value parse_python_literal(std::string_view text);

}  // namespace lullwork::formats
