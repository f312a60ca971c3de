#include "core/tokenizer/jinja/functions.h"

#include <algorithm>
#include <map>

#include "core/tokenizer/jinja/interpreter.h"
#include "core/tokenizer/jinja/operators.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::jinja {
namespace {

// Jinja's sandbox has the same limit.
constexpr size_t max_range_items = 100'000;

Value range_of(const Arguments& arguments) {
  const bool has_start = arguments.positional.size() > 1;
  const int64_t stop = arguments.get(has_start ? 1 : 0, "").required_integer();
  const Value step = arguments.get(2, "", int64_t{1});
  Values items;
  for (int64_t i = has_start ? arguments.positional[0].required_integer() : 0;
       step.required_integer() > 0 ? i < stop : i > stop; i = operate("+", i, step).required_integer()) {
    if (items.size() == max_range_items)
      fail<TemplateError>("A range has more than {} numbers.", with_commas(max_range_items));
    items.emplace_back(i);
  }
  return Value::list(std::move(items));
}

Value fixed_date(const std::string& pattern) {
  static const std::map<char, std::string_view> fields = {
      {'Y', "2024"},       {'y', "24"},       {'m', "07"}, {'B', "July"}, {'b', "Jul"}, {'d', "26"}, {'e', "26"},
      {'A', "Friday"},     {'a', "Fri"},      {'H', "12"}, {'I', "12"},   {'M', "00"},  {'S', "00"}, {'p', "PM"},
      {'F', "2024-07-26"}, {'T', "12:00:00"}, {'Z', ""},   {'z', ""},     {'%', "%"}};
  TaggedText text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      text.append(std::string_view(pattern).substr(i, 1));
      continue;
    }
    const bool is_unpadded = pattern[++i] == '-';
    const auto field = fields.find(pattern[is_unpadded ? ++i : i]);
    if (field == fields.end())
      fail<TemplateError>("Lullwork does not support the date format \"{}\".", printable(pattern.substr(0, 40)));
    text.append(field->second.substr(is_unpadded && field->second.starts_with('0') ? 1 : 0));
  }
  return text;
}

}  // namespace

bool is_function(std::string_view name) {
  return name == "range" || name == "dict" || name == "raise_exception" || name == "strftime_now";
}

Value call_function(std::string_view name, const Arguments& arguments) {
  if (name == "range") return range_of(arguments);
  if (name == "strftime_now") return fixed_date(arguments.get(0, "format").required_text().bytes());
  if (name == "raise_exception")
    throw RaisedByTemplate(printable(printed(arguments.get(0, "message")).bytes().substr(0, 300)));
  if (name != "dict") fail<TemplateError>("Lullwork does not support calling a method through a variable.");
  Container entries = arguments.positional.empty() ? Container() : arguments.positional[0].required_dictionary();
  for (const auto& [key, item] : arguments.named) entries.set(text_value(key), item);
  return Value::dictionary(std::move(entries.keys), std::move(entries.items));
}

}  // namespace lullwork::jinja
