// Holds a record's fields as JSON, a table or Parquet gave them, before their meaning is known.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork::formats {

constexpr size_t max_record_bytes = size_t{16} << 20;
constexpr size_t max_record_values = 100'000;
constexpr int max_nesting = 100;

struct Value {
  // True and false count as numbers. A field is `unread` if it holds text but was not parsed, because its key is
  // unknown.
  enum class Kind : uint8_t { null, text, number, list, object, unread };

  Kind kind = Kind::null;
  std::string text;
  std::vector<Value> items;
  // An object has a key for each item.
  std::vector<std::string> keys;
};

}  // namespace lullwork::formats
