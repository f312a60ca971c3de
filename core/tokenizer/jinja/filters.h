// Implements the filters that chat templates use.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

// Refuses by name a filter that is not implemented.
Value apply_filter(std::string_view name, const Value& value, const Arguments& arguments);

}  // namespace lullwork::jinja
