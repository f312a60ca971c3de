// Implements the global functions that transformers gives to a template.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

bool is_function(std::string_view name);
// strftime_now() always tells of noon on 26 July 2024, so that the same data always gives the same tokens.
Value call_function(std::string_view name, const Arguments& arguments);

}  // namespace lullwork::jinja
