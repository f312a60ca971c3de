#include "core/tokenizer/jinja/operators.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/tokenizer/jinja/methods.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::jinja {
namespace {

[[noreturn]] void refuse_operands(std::string_view symbol, const Value& left, const Value& right) {
  fail<TemplateError>("It cannot apply \"{}\" to {} and {}.", symbol, left.description(), right.description());
}

bool contains(const Value& whole, const Value& part) {
  if (const TaggedText* text = whole.text()) return text->find(part.required_text().bytes()) != std::string::npos;
  if (const Container* dictionary = whole.as_dictionary()) return dictionary->find(part) != nullptr;
  if (const Container* list = whole.as_list()) return std::ranges::find(list->items, part) != list->items.end();
  if (!whole.is_undefined()) refuse_operands("in", part, whole);
  return false;
}

double real_result(std::string_view symbol, double left, double right) {
  if (symbol == "+") return left + right;
  if (symbol == "-") return left - right;
  if (symbol == "*") return left * right;
  if (symbol == "**") return std::pow(left, right);
  if (right == 0) fail<TemplateError>("It divides by zero.");
  if (symbol == "/") return left / right;
  const double remainder = std::fmod(left, right);
  const double floored = remainder != 0 && (remainder < 0) != (right < 0) ? remainder + right : remainder;
  return symbol == "%" ? floored : std::round((left - floored) / right);
}

// Whole numbers are computed as doubles too, and so must stay where those are exact.
Value arithmetic(std::string_view symbol, const Value& left, const Value& right) {
  const std::optional<double> first = left.number();
  const std::optional<double> second = right.number();
  if (!first || !second) refuse_operands(symbol, left, right);
  const double result = real_result(symbol, *first, *second);
  if (!left.integer() || !right.integer() || symbol == "/" || (symbol == "**" && *second < 0)) return result;
  if (std::max({std::abs(*first), std::abs(*second), std::abs(result)}) >= 0x1p53)
    fail<TemplateError>("Lullwork does not support arithmetic with whole numbers of more than 53 bits.");
  return static_cast<int64_t>(result);
}

Value repeated(const Value& sequence, int64_t times) {
  TaggedText text;
  Values items;
  for (int64_t i = 0; i < times; ++i) {
    spend(1);
    if (const TaggedText* part = sequence.text()) {
      text.append(*part);
    } else {
      std::ranges::move(sequence.items(), std::back_inserter(items));
    }
  }
  return sequence.text() != nullptr ? Value(std::move(text)) : Value::list(std::move(items));
}

bool is_sequence(const Value& value) { return value.text() != nullptr || value.as_list() != nullptr; }

Value concatenated(const Value& left, const Value& right) {
  TaggedText text = printed(left);
  append_printed(text, right);
  return text;
}

void require_defined(const Value& object) {
  if (object.is_undefined()) fail<TemplateError>("It looks inside {}.", object.description());
}

// Returns the indices that Python's slice visits.
std::vector<size_t> slice_indices(int64_t size, const Value& start, const Value& stop, const Value& step) {
  const int64_t stride = step.is_none() ? 1 : std::clamp(step.required_integer(), -size - 1, size + 1);
  if (stride == 0) fail<TemplateError>("A slice has the step 0.");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto bound = [&](const Value& given, int64_t otherwise) {
    if (given.is_none()) return otherwise;
    const int64_t index = given.required_integer();
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  const int64_t end = bound(stop, stride > 0 ? highest : lowest);
  std::vector<size_t> indices;
  for (int64_t i = bound(start, stride > 0 ? lowest : highest); stride > 0 ? i < end : i > end; i += stride)
    indices.push_back(i);
  return indices;
}

using TypeTest = bool (*)(const Value&);

const std::map<std::string_view, TypeTest>& type_tests() {
  constexpr TypeTest can_be_looped_over = [](const Value& value) {
    return value.text() != nullptr || value.container() != nullptr || value.is_undefined();
  };
  static const std::map<std::string_view, TypeTest> tests = {
      {"defined", [](const Value& value) { return !value.is_undefined(); }},
      {"undefined", [](const Value& value) { return value.is_undefined(); }},
      {"none", [](const Value& value) { return value.is_none(); }},
      {"boolean", [](const Value& value) { return value.get<bool>() != nullptr; }},
      {"true", [](const Value& value) { return value.get<bool>() != nullptr && value.is_true(); }},
      {"false", [](const Value& value) { return value.get<bool>() != nullptr && !value.is_true(); }},
      {"integer", [](const Value& value) { return value.get<int64_t>() != nullptr; }},
      {"float", [](const Value& value) { return value.get<double>() != nullptr; }},
      {"number", [](const Value& value) { return value.number().has_value(); }},
      {"string", [](const Value& value) { return value.text() != nullptr; }},
      {"mapping", [](const Value& value) { return value.as_dictionary() != nullptr; }},
      {"iterable", can_be_looped_over},
      {"sequence", can_be_looped_over},
      {"odd", [](const Value& value) { return value.required_integer() % 2 != 0; }},
      {"even", [](const Value& value) { return value.required_integer() % 2 == 0; }}};
  return tests;
}

}  // namespace

bool is_less(const Value& left, const Value& right) {
  spend(step_units);
  if (left.number() && right.number()) return left.number() < right.number();
  if (left.text() != nullptr && right.text() != nullptr) {
    spend(left.required_text().size() / 8);
    return left.required_text().bytes() < right.required_text().bytes();
  }
  if (left.as_list() == nullptr || right.as_list() == nullptr) refuse_operands("<", left, right);
  const Values first = left.items();
  const Values second = right.items();
  const auto [one, other] = std::ranges::mismatch(first, second);
  return other != second.end() && (one == first.end() || is_less(*one, *other));
}

Value operate(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "~" || (symbol == "+" && left.text() != nullptr && right.text() != nullptr))
    return concatenated(left, right);
  if (symbol == "==" || symbol == "!=") return (left == right) == (symbol == "==");
  if (symbol == "in" || symbol == "not in") return contains(right, left) == (symbol == "in");
  if (symbol[0] == '<' || symbol[0] == '>') {
    const auto [low, high] = symbol[0] == '<' ? std::pair(&left, &right) : std::pair(&right, &left);
    return is_less(*low, *high) || (symbol.size() == 2 && left == right);
  }
  if (symbol == "+" && left.as_list() != nullptr && right.as_list() != nullptr) {
    Values items = left.items();
    std::ranges::move(right.items(), std::back_inserter(items));
    return Value::list(std::move(items));
  }
  if (symbol == "*" && is_sequence(left)) return repeated(left, right.required_integer());
  if (symbol == "*" && is_sequence(right)) return repeated(right, left.required_integer());
  if (symbol == "%" && left.text() != nullptr)
    fail<TemplateError>("Lullwork does not support formatting a string with \"%\".");
  return arithmetic(symbol, left, right);
}

Value attribute_of(const Value& object, std::string_view name) {
  require_defined(object);
  if (has_method(object, name)) return Function{"method"};
  const Container* const dictionary = object.as_dictionary();
  const Value* const item = dictionary != nullptr ? dictionary->find(name) : nullptr;
  return item != nullptr ? *item : Undefined{name};
}

Value item_of(const Value& object, const Value& index) {
  require_defined(object);
  if (const Container* dictionary = object.as_dictionary()) {
    if (const Value* item = dictionary->find(index)) return *item;
  }
  if (const TaggedText* name = index.text()) return has_method(object, name->bytes()) ? Function{"method"} : Value();
  const std::optional<int64_t> number = index.integer();
  if (!number || !is_sequence(object)) return {};
  const auto position_among = [&](size_t count) { return static_cast<size_t>(*number) + (*number < 0 ? count : 0); };
  if (const Container* list = object.as_list()) {
    const size_t position = position_among(list->items.size());
    return position < list->items.size() ? list->items[position] : Value();
  }
  const std::vector<uint32_t> offsets = object.required_text().character_offsets();
  const size_t position = position_among(offsets.size() - 1);
  return position < offsets.size() - 1 ? object.required_text().part(offsets[position], offsets[position + 1])
                                       : Value();
}

Value slice_of(const Value& object, const Value& start, const Value& stop, const Value& step) {
  if (const Container* list = object.as_list()) {
    Values items;
    for (const size_t i : slice_indices(std::ssize(list->items), start, stop, step)) items.push_back(list->items[i]);
    return Value::list(std::move(items), list->kind == Container::Kind::tuple);
  }
  const TaggedText& text = object.required_text();
  const std::vector<uint32_t> offsets = text.character_offsets();
  const std::vector<size_t> indices = slice_indices(std::ssize(offsets) - 1, start, stop, step);
  if (step.is_none() && !indices.empty()) return text.part(offsets[indices.front()], offsets[indices.back() + 1]);
  TaggedText result;
  for (const size_t i : indices) result.append(text, offsets[i], offsets[i + 1]);
  return result;
}

bool passes_test(std::string_view name, const Value& value, const Value& argument) {
  if (const auto found = type_tests().find(name); found != type_tests().end()) return found->second(value);
  static const std::map<std::string_view, std::string_view> comparisons = {
      {"equalto", "=="}, {"eq", "=="}, {"==", "=="}, {"ne", "!="}, {"!=", "!="}, {"lt", "<"},  {"<", "<"},
      {"le", "<="},      {"<=", "<="}, {"gt", ">"},  {">", ">"},   {"ge", ">="}, {">=", ">="}, {"in", "in"}};
  if (const auto found = comparisons.find(name); found != comparisons.end())
    return operate(found->second, value, argument).is_true();
  if (name == "divisibleby") return !operate("%", value, argument).is_true();
  if (name != "sameas") fail<TemplateError>("Lullwork does not support the test \"{}\".", printable(name));
  if (value.container() != nullptr) return value.container() == argument.container();
  return value == argument && (value.get<bool>() == nullptr) == (argument.get<bool>() == nullptr);
}

}  // namespace lullwork::jinja
