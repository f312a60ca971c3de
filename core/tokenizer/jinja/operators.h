// Implements a template's operators, subscripts and tests.
#pragma once

#include "core/tokenizer/jinja/value.h"

namespace lullwork::jinja {

// `symbol` is an arithmetic operator, a comparison, "~", "in" or "not in".
Value operate(std::string_view symbol, const Value& left, const Value& right);
bool is_less(const Value& left, const Value& right);

// These two return an undefined value for what is missing. As in Jinja, an attribute is a method before it is an item,
// and a subscript is an item before it is a method.
Value attribute_of(const Value& object, std::string_view name);
Value item_of(const Value& object, const Value& index);
// A bound may be none.
Value slice_of(const Value& object, const Value& start, const Value& stop, const Value& step);

// Evaluates "value is name(argument)".
bool passes_test(std::string_view name, const Value& value, const Value& argument);

}  // namespace lullwork::jinja
