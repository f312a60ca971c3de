// These helpers turn the rows of the ledger's queries into typed values.
#pragma once

#include <functional>
#include <vector>

#include "core/base/enum_names.h"
#include "core/storage/database.h"

namespace lullwork {

template <NamedEnum Enum>
Enum enum_in_column(const Row& row, size_t column) {
  const std::optional<Enum> value = enum_named<Enum>(row.text(column));
  if (!value) fail("The ledger holds the unknown value \"{}\".", printable(row.text(column)));
  return *value;
}

// Returns the first column of every row, as read by a member of Row such as &Row::integer.
template <class Value>
std::vector<Value> first_column(const std::vector<Row>& rows, Value (Row::*read)(size_t) const) {
  std::vector<Value> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(std::invoke(read, row, 0));
  return values;
}

}  // namespace lullwork
