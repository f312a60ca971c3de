#include "core/tokenizer/jinja/filters.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <ranges>

#include "core/tokenizer/jinja/methods.h"
#include "core/tokenizer/jinja/operators.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::jinja {
namespace {

constexpr size_t only_by_name = SIZE_MAX;

// Follows a path such as "function.name". An undefined path gives the item itself.
Value member_at(Value item, const Value& path) {
  if (path.is_undefined() || path.is_none()) return item;
  if (path.integer()) return item_of(item, path);
  for (const Value& part : call_method(path, "split", {{text_value(".")}}).items()) {
    const std::string& name = part.required_text().bytes();
    const bool is_digit = name.size() == 1 && name[0] >= '0' && name[0] <= '9';
    item = item_of(item, is_digit ? Value(int64_t{name[0] - '0'}) : part);
  }
  return item;
}

Value sort_key(const Value& item, const Value& path, const Value& case_sensitive) {
  const Value key = member_at(item, path);
  return key.text() != nullptr && !case_sensitive.is_true() ? call_method(key, "lower", {}) : key;
}

Values sorted_by(const Values& items, const Value& path, const Value& case_sensitive, bool descending) {
  std::vector<std::pair<Value, size_t>> keyed;
  for (const Value& item : items) keyed.emplace_back(sort_key(item, path, case_sensitive), keyed.size());
  // Unlike std::sort, this stays within its range even if a NaN makes the order inconsistent.
  const std::multimap<Value, size_t, bool (*)(const Value&, const Value&)> ordered(
      keyed.begin(), keyed.end(),
      descending ? +[](const Value& one, const Value& other) { return is_less(other, one); } : is_less);
  Values result;
  for (const auto& [key, index] : ordered) result.push_back(items[index]);
  return result;
}

Value sort_filter(const Value& value, const Arguments& arguments) {
  return Value::list(sorted_by(value.items(), arguments.get(2, "attribute"), arguments.get(1, "case_sensitive"),
                               arguments.get(0, "reverse").is_true()));
}

Value dictsort_filter(const Value& value, const Arguments& arguments) {
  const Value position = int64_t{arguments.get(1, "by") == text_value("value") ? 1 : 0};
  return Value::list(sorted_by(call_method(value, "items", {}).items(), position, arguments.get(0, "case_sensitive"),
                               arguments.get(2, "reverse").is_true()));
}

template <bool Largest>
Value extreme_filter(const Value& value, const Arguments& arguments) {
  const Values items =
      sorted_by(value.items(), arguments.get(1, "attribute"), arguments.get(0, "case_sensitive"), Largest);
  return items.empty() ? Value() : items.front();
}

Value unique_filter(const Value& value, const Arguments& arguments) {
  Container seen;
  for (const Value& item : value.items()) {
    const Value key = sort_key(item, arguments.get(1, "attribute"), arguments.get(0, "case_sensitive"));
    if (seen.find(key) == nullptr) seen.set(key, item);
  }
  return Value::list(std::move(seen.items));
}

template <bool Keeps, bool ByAttribute>
Value select_filter(const Value& value, const Arguments& arguments) {
  const Value path = ByAttribute ? arguments.get(0, "") : Value();
  const Value test = arguments.get(ByAttribute ? 1 : 0, "");
  Values items = value.is_true() ? value.items() : Values();
  std::erase_if(items, [&](const Value& item) {
    const Value member = member_at(item, path);
    return Keeps != (test.is_undefined()
                         ? member.is_true()
                         : passes_test(test.required_text().bytes(), member, arguments.get(ByAttribute ? 2 : 1, "")));
  });
  return Value::list(std::move(items));
}

Value map_filter(const Value& value, const Arguments& arguments) {
  Values items = value.is_true() ? value.items() : Values();
  if (arguments.positional.empty()) {
    for (Value& item : items) {
      item = member_at(item, arguments.get(only_by_name, "attribute"));
      if (item.is_undefined()) item = arguments.get(only_by_name, "default");
    }
    return Value::list(std::move(items));
  }
  const std::string& name = arguments.positional[0].required_text().bytes();
  if (name == "map") fail<TemplateError>("Lullwork does not support mapping the filter \"map\".");
  const Arguments rest{{arguments.positional.begin() + 1, arguments.positional.end()}, arguments.named};
  for (Value& item : items) item = apply_filter(name, item, rest);
  return Value::list(std::move(items));
}

Value join_filter(const Value& value, const Arguments& arguments) {
  Values items = value.items();
  for (Value& item : items) item = printed(member_at(item, arguments.get(1, "attribute")));
  return call_method(printed(arguments.get(0, "d")), "join", {{Value::list(std::move(items))}});
}

Value sum_filter(const Value& value, const Arguments& arguments) {
  Value total = arguments.get(1, "start", int64_t{0});
  for (const Value& item : value.items()) total = operate("+", total, member_at(item, arguments.get(0, "attribute")));
  return total;
}

Value length_filter(const Value& value, const Arguments& /*arguments*/) {
  if (const Container* container = value.container()) return count_value(container->items.size());
  return count_value(value.is_undefined() ? 0 : value.required_text().character_offsets().size() - 1);
}

Value default_filter(const Value& value, const Arguments& arguments) {
  const bool is_missing = value.is_undefined() || (arguments.get(1, "boolean").is_true() && !value.is_true());
  return is_missing ? arguments.get(0, "default_value", text_value("")) : value;
}

template <bool Whole>
Value number_filter(const Value& value, const Arguments& arguments) {
  if (value.is_undefined()) fail<TemplateError>("It needs a number, and has {}.", value.description());
  if (Whole && value.integer()) return value.required_integer();
  std::optional<double> number = value.number();
  if (const TaggedText* text = value.text()) {
    spend(text->size());
    const std::string digits(trimmed(text->bytes()));
    double parsed = 0;
    const auto [end, error] =
        std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), digits.data() + digits.size(), parsed);
    if (error == std::errc() && end == digits.data() + digits.size()) number = parsed;
  }
  if (number && !Whole) return *number;
  if (number && std::abs(*number) < 0x1p63) return static_cast<int64_t>(*number);
  return arguments.get(0, "default", Whole ? Value(int64_t{0}) : Value(0.0));
}

// A width is a number of spaces, or the text itself.
std::string indentation(const Value& width) {
  return (width.text() != nullptr ? width : operate("*", text_value(" "), width)).required_text().bytes();
}

Value tojson_filter(const Value& value, const Arguments& arguments) {
  JsonStyle style{.ascii_only = arguments.get(0, "ensure_ascii").is_true(),
                  .sorts_keys = arguments.get(3, "sort_keys").is_true()};
  if (const Value indent = arguments.get(1, "indent", nullptr); !indent.is_none()) {
    style.indent = indentation(indent);
    style.item_separator = ",";
  }
  if (const Value separators = arguments.get(2, "separators", nullptr); !separators.is_none()) {
    style.item_separator = item_of(separators, int64_t{0}).required_text().bytes();
    style.key_separator = item_of(separators, int64_t{1}).required_text().bytes();
  }
  return as_json(value, style);
}

Value indent_filter(const Value& value, const Arguments& arguments) {
  const std::string margin = indentation(arguments.get(0, "width", int64_t{4}));
  const Values lines = call_method(value.required_text(), "split", {{text_value("\n")}}).items();
  TaggedText result;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i > 0) result.append("\n");
    if (i == 0 ? arguments.get(1, "first").is_true() : lines[i].is_true() || arguments.get(2, "blank").is_true())
      result.append(margin);
    result.append(lines[i].required_text());
  }
  return result;
}

Value reverse_filter(const Value& value, const Arguments& /*arguments*/) {
  return slice_of(value.text() != nullptr ? value : Value::list(value.items()), nullptr, nullptr, int64_t{-1});
}

using Filter = Value (*)(const Value&, const Arguments&);

const std::map<std::string_view, Filter>& filters() {
  static const std::map<std::string_view, Filter> all = {{"length", length_filter},
                                                         {"count", length_filter},
                                                         {"default", default_filter},
                                                         {"d", default_filter},
                                                         {"tojson", tojson_filter},
                                                         {"join", join_filter},
                                                         {"map", map_filter},
                                                         {"select", select_filter<true, false>},
                                                         {"reject", select_filter<false, false>},
                                                         {"selectattr", select_filter<true, true>},
                                                         {"rejectattr", select_filter<false, true>},
                                                         {"sort", sort_filter},
                                                         {"dictsort", dictsort_filter},
                                                         {"unique", unique_filter},
                                                         {"min", extreme_filter<false>},
                                                         {"max", extreme_filter<true>},
                                                         {"sum", sum_filter},
                                                         {"reverse", reverse_filter},
                                                         {"int", number_filter<true>},
                                                         {"float", number_filter<false>},
                                                         {"indent", indent_filter}};
  return all;
}

}  // namespace

Value apply_filter(std::string_view name, const Value& value, const Arguments& arguments) {
  spend(step_units);
  if (const auto found = filters().find(name); found != filters().end()) return found->second(value, arguments);
  if (name == "string" || name == "safe") return printed(value);
  if (name == "trim") return call_method(printed(value), "strip", arguments);
  if (name == "upper" || name == "lower" || name == "capitalize" || name == "title")
    return call_method(printed(value), name, {});
  if (name == "replace")
    return call_method(
        printed(value), name,
        {{printed(arguments.get(0, "old")), printed(arguments.get(1, "new")), arguments.get(2, "count")}});
  if (name == "list") return Value::list(value.items());
  if (name == "first" || name == "last") return item_of(Value::list(value.items()), int64_t{name == "first" ? 0 : -1});
  if (name == "items") return value.is_undefined() ? Value::list({}) : call_method(value, name, {});
  if (name == "abs") return operate(is_less(value, int64_t{0}) ? "-" : "+", int64_t{0}, value);
  fail<TemplateError>("Lullwork does not support the filter \"{}\".", printable(name));
}

}  // namespace lullwork::jinja
