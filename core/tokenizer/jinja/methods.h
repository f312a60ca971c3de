// Implements the methods of Python's strings and dictionaries that templates call.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

bool has_method(const Value& object, std::string_view name);
// Refuses a method that is not implemented, and any that would change its object, as transformers does too.
Value call_method(const Value& object, std::string_view name, const Arguments& arguments);

}  // namespace lullwork::jinja
