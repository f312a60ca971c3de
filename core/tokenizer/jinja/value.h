// Holds the values of a template, which behave as their counterparts in Python do. No value changes once it is made.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/tokenizer/jinja/budget.h"
#include "core/tokenizer/jinja/tagged_text.h"

namespace lullwork::jinja {

class Value;
struct Container;
struct Node;
struct Scope;
using Values = std::vector<Value>;

// The name is that of the missing variable or attribute, and points into the template.
struct Undefined {
  std::string_view name;
};
// The interpreter keeps the members of namespaces, so that no value can come to hold itself.
struct Namespace {
  size_t index = 0;
};
struct Macro {
  const Node* definition = nullptr;
  std::weak_ptr<Scope> scope;
};
// This is a global function, or a method that is named but not called.
struct Function {
  std::string_view name;
};

class Value {
 public:
  Value() = default;
  template <class Plain>
    requires std::is_same_v<Plain, Undefined> || std::is_same_v<Plain, std::nullptr_t> || std::is_same_v<Plain, bool> ||
             std::is_same_v<Plain, int64_t> || std::is_same_v<Plain, double> || std::is_same_v<Plain, Namespace> ||
             std::is_same_v<Plain, Macro> || std::is_same_v<Plain, Function>
  Value(Plain plain) : data_(std::move(plain)) {}
  Value(TaggedText text) : data_(std::make_shared<const TaggedText>(std::move(text))) {}
  static Value list(Values items, bool is_tuple = false);
  // The keys must differ from each other.
  static Value dictionary(Values keys, Values items);

  template <class Plain>
  const Plain* get() const {
    return std::get_if<Plain>(&data_);
  }
  bool is_undefined() const { return get<Undefined>() != nullptr; }
  bool is_none() const { return get<std::nullptr_t>() != nullptr; }
  // These return null or nothing for a value of another type. As in Python, a boolean is an integer too.
  const TaggedText* text() const;
  const Container* container() const;
  const Container* as_list() const;
  const Container* as_dictionary() const;
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;

  // These throw a TemplateError for a value of another type.
  const TaggedText& required_text() const;
  int64_t required_integer() const;
  const Container& required_dictionary() const;
  // Returns what a loop would visit: a list's items, a dictionary's keys or a string's characters.
  Values items() const;

  bool is_true() const;
  // Names the value for an error message, as in "a list".
  std::string description() const;
  bool operator==(const Value& other) const;

 private:
  explicit Value(Container container);

  std::variant<Undefined, std::nullptr_t, bool, int64_t, double, std::shared_ptr<const TaggedText>,
               std::shared_ptr<const Container>, Namespace, Macro, Function>
      data_;
};

struct Container {
  enum class Kind : uint8_t { list, tuple, dictionary };

  Kind kind = Kind::list;
  Values items;
  // A dictionary has a key for each item, in the order in which they were added.
  Values keys;
  int depth = 1;

  // These return null if the dictionary has no such key.
  const Value* find(const Value& key) const;
  const Value* find(std::string_view key) const;
  // A key that is present already gets the new item.
  void set(const Value& key, Value item);
};

inline Value text_value(std::string_view bytes, Tag tag = 0) { return TaggedText(bytes, tag); }
inline Value count_value(size_t count) { return static_cast<int64_t>(count); }

// Holds the arguments of a call.
struct Arguments {
  Values positional;
  std::vector<std::pair<std::string_view, Value>> named;
  // The names of unpacked arguments point into these dictionaries.
  Values unpacked = {};

  // Returns the argument with this position or name, or else `otherwise`.
  Value get(size_t position, std::string_view name, const Value& otherwise = {}) const;
};

}  // namespace lullwork::jinja
