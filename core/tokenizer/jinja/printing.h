// Turns values into text as Python's str() and json.dumps() do, and reads them from JSON.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

void append_printed(TaggedText& out, const Value& value);
TaggedText printed(const Value& value);

struct JsonStyle {
  bool ascii_only = false;
  bool sorts_keys = false;
  // If this is set, each item has a line of its own.
  std::optional<std::string> indent = {};
  std::string item_separator = ", ";
  std::string key_separator = ": ";
};
TaggedText as_json(const Value& value, const JsonStyle& style);

// Keeps the order of the keys, and gives every string and key this tag. Returns nothing unless the text is JSON.
std::optional<Value> from_json(std::string_view text, Tag tag);

}  // namespace lullwork::jinja
