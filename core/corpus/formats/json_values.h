// Finds the end of a JSON value in a stream of them, and parses one.
#pragma once

#include "core/corpus/formats/keys.h"

namespace lullwork::formats {

struct Extent {
  enum class State : uint8_t { whole, cut_short, broken, too_deep };

  State state = State::whole;
  // To the value's end, or to the fault.
  size_t size = 0;

  bool whole() const { return state == State::whole; }
};

// Follows only the quotes and brackets of the value that opens the text.
Extent measure_json(std::string_view text);

// Whether any string in this JSON, other than a key, holds text.
bool json_holds_text(std::string_view json);

// Of an outermost object, only the fields with known names are read. The others are unread or null. Throws Unusable.
Value parse_json(std::string_view text, const FieldNames& names);

}  // namespace lullwork::formats
