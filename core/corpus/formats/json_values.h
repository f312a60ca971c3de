// Finds the end of a JSON value in a stream of them, and parses one.
#pragma once

#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {

struct JsonSpan {
  enum class State : uint8_t { whole, cut_short, broken, too_deep };

  State state = State::whole;
  // This counts the bytes up to the value's end, or up to the fault.
  size_t size = 0;

  bool whole() const { return state == State::whole; }
};

// Finds the end of the value at the start of the text by following only its quotes and brackets.
JsonSpan measure_json(std::string_view text);

// True if any string in this JSON, other than a key, holds text.
bool json_holds_text(std::string_view source);

// In an outermost object, only the fields with known names are parsed, and the others become `unread` or null. Throws
// UnusableRecord.
Value parse_json(std::string_view text, const FieldNames& names);

}  // namespace lullwork::formats
