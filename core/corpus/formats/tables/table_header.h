// Decides whether a text is a table, and finds its delimiter and its header.
#pragma once

#include <optional>

#include "core/corpus/formats/tables/table_rows.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {

struct TableHeader {
  Dialect dialect;
  // This is empty for a lone column without a heading.
  std::vector<std::string> columns;
  // This is the offset at which the first row of data begins.
  size_t size = 0;
  // True if rows that are not blank come before the header.
  bool has_title = false;
};

// `start` is the file's beginning, in whole lines. A file that is named as a table needs less evidence to be one.
std::optional<TableHeader> find_table_header(std::string_view start, bool named_as_table, const FieldNames& names);

}  // namespace lullwork::formats
