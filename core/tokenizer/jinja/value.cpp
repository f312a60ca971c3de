#include "core/tokenizer/jinja/value.h"

#include <algorithm>

namespace lullwork::jinja {

Value::Value(Container container) {
  spend(step_units * (2 + container.items.size() + container.keys.size()));
  for (const Values* values : {&container.items, &container.keys}) {
    for (const Value& value : *values) {
      if (const Container* inner = value.container()) container.depth = std::max(container.depth, inner->depth + 1);
    }
  }
  if (container.depth > max_depth) fail<TemplateError>("A value is nested more than {} levels deep.", max_depth);
  data_ = std::make_shared<const Container>(std::move(container));
}

Value Value::list(Values items, bool is_tuple) {
  return Value(Container{is_tuple ? Container::Kind::tuple : Container::Kind::list, std::move(items)});
}

Value Value::dictionary(Values keys, Values items) {
  return Value(Container{Container::Kind::dictionary, std::move(items), std::move(keys)});
}

const TaggedText* Value::text() const {
  const auto* pointer = get<std::shared_ptr<const TaggedText>>();
  return pointer != nullptr ? pointer->get() : nullptr;
}

const Container* Value::container() const {
  const auto* pointer = get<std::shared_ptr<const Container>>();
  return pointer != nullptr ? pointer->get() : nullptr;
}

const Container* Value::as_list() const { return as_dictionary() == nullptr ? container() : nullptr; }

const Container* Value::as_dictionary() const {
  const Container* own = container();
  return own != nullptr && own->kind == Container::Kind::dictionary ? own : nullptr;
}

std::optional<int64_t> Value::integer() const {
  if (const bool* flag = get<bool>()) return *flag ? 1 : 0;
  const int64_t* whole = get<int64_t>();
  return whole != nullptr ? std::optional(*whole) : std::nullopt;
}

std::optional<double> Value::number() const {
  if (const std::optional<int64_t> whole = integer()) return static_cast<double>(*whole);
  const double* real = get<double>();
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

const TaggedText& Value::required_text() const {
  if (const TaggedText* own = text()) return *own;
  fail<TemplateError>("It needs a string, and has {}.", description());
}

int64_t Value::required_integer() const {
  if (const std::optional<int64_t> whole = integer()) return *whole;
  fail<TemplateError>("It needs a whole number, and has {}.", description());
}

const Container& Value::required_dictionary() const {
  if (const Container* own = as_dictionary()) return *own;
  fail<TemplateError>("It needs a dictionary, and has {}.", description());
}

Values Value::items() const {
  if (const Container* own = container()) {
    spend(step_units * own->items.size());
    return as_dictionary() != nullptr ? own->keys : own->items;
  }
  if (is_undefined()) return {};
  const TaggedText* own = text();
  if (own == nullptr) fail<TemplateError>("It cannot loop over {}.", description());
  spend(4 * step_units * own->size());
  const std::vector<uint32_t> offsets = own->character_offsets();
  Values characters;
  for (size_t i = 1; i < offsets.size(); ++i) characters.emplace_back(own->part(offsets[i - 1], offsets[i]));
  return characters;
}

bool Value::is_true() const {
  if (const TaggedText* own = text()) return own->size() > 0;
  if (const Container* own = container()) return !own->items.empty();
  return !is_undefined() && !is_none() && number() != 0.0;
}

std::string Value::description() const {
  if (const Undefined* missing = get<Undefined>())
    return missing->name.empty() ? "an undefined value"
                                 : formatted("the undefined value \"{}\"", printable(missing->name));
  if (is_none()) return "none";
  if (number()) return get<bool>() != nullptr ? "a boolean" : "a number";
  if (text() != nullptr) return "a string";
  if (container() != nullptr) return as_list() != nullptr ? "a list" : "a dictionary";
  return get<Namespace>() != nullptr ? "a namespace" : "a function";
}

bool Value::operator==(const Value& other) const {
  spend(4);
  if (integer() && other.integer()) return integer() == other.integer();
  if (number()) return number() == other.number();
  if (data_.index() != other.data_.index()) return false;
  if (const TaggedText* own = text()) {
    spend(std::min(own->size(), other.required_text().size()) / 8);
    return own->bytes() == other.required_text().bytes();
  }
  const Container* first = container();
  const Container* second = other.container();
  if (first == nullptr || second == nullptr) return is_undefined() || is_none();
  if (first->kind != second->kind || first->items.size() != second->items.size()) return false;
  if (first == second || as_list() != nullptr) return first == second || first->items == second->items;
  for (size_t i = 0; i < first->keys.size(); ++i) {
    const Value* const item = second->find(first->keys[i]);
    if (item == nullptr || *item != first->items[i]) return false;
  }
  return true;
}

const Value* Container::find(const Value& key) const {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

const Value* Container::find(std::string_view key) const {
  spend(keys.size() * (2 + (key.size() / 8)));
  const auto found = std::ranges::find_if(keys, [&](const Value& own) {
    const TaggedText* const name = own.text();
    return name != nullptr && name->bytes() == key;
  });
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

void Container::set(const Value& key, Value item) {
  if (const auto found = std::ranges::find(keys, key); found != keys.end()) {
    items[found - keys.begin()] = std::move(item);
    return;
  }
  keys.push_back(key);
  items.push_back(std::move(item));
}

Value Arguments::get(size_t position, std::string_view name, const Value& otherwise) const {
  if (position < positional.size()) return positional[position];
  const auto found = std::ranges::find(named, name, &std::pair<std::string_view, Value>::first);
  return found == named.end() ? otherwise : found->second;
}

}  // namespace lullwork::jinja
