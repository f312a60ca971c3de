#include "core/corpus/formats/shapes.h"

#include <algorithm>

#include "core/corpus/formats/conversations.h"
#include "core/corpus/formats/json_values.h"
#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/problems.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

bool is_empty(const Value& value) { return value.items.empty() && is_blank(value.text); }

// Which known keys an object or a table has, and where.
class Layout {
 public:
  explicit Layout(const std::vector<std::string>& keys) {
    places_.fill(absent);
    for (size_t place = 0; place < keys.size(); ++place) {
      const std::optional<size_t> known = find_key(keys[place]);
      if (!known) continue;
      const Part part = known_keys[*known].part;
      if (places_[*known] != absent && part != Part::role) twins_ = {keys[places_[*known]], keys[place]};
      places_[*known] = place;
      parts_ |= bit(part);
    }
  }

  bool has(Part part) const { return (parts_ & bit(part)) != 0; }
  bool has_question() const { return has(Part::question) || has(Part::input); }
  bool has_pair() const { return has_question() && has(Part::answer); }
  bool makes_a_record() const { return has(Part::text) || has(Part::messages) || has_pair(); }
  // Two keys that mean the same, if there are any.
  const std::vector<std::string>& twins() const { return twins_; }

  // The first field for this part that holds anything.
  Value* filled(Value& object, Part part) const {
    if (!has(part)) return nullptr;
    for (size_t known = 0; known < known_keys.size(); ++known) {
      if (known_keys[known].part != part || places_[known] == absent) continue;
      if (Value& value = object.items[places_[known]]; !is_empty(value)) return &value;
    }
    return nullptr;
  }

 private:
  static constexpr size_t absent = SIZE_MAX;
  static unsigned bit(Part part) { return 1U << static_cast<unsigned>(part); }

  std::array<size_t, known_keys.size()> places_;
  unsigned parts_ = 0;
  std::vector<std::string> twins_;
};

// A table's cell holds a list as JSON.
Value* as_list(Value* value) {
  if (value == nullptr) return nullptr;
  if (value->kind == Kind::text && trimmed(value->text).starts_with('[')) *value = parse_json(value->text);
  return value->kind == Kind::list ? value : nullptr;
}

void append_turn(Value* value, const char* role, Conversation& messages) {
  if (value != nullptr && value->kind == Kind::list && is_message(value->items[0])) {
    append_messages(*value, messages);
  } else {
    messages.push_back({role, value != nullptr ? take_text(*value) : ""});
  }
}

// One passage, or a list of them.
std::string take_passages(Value& value) {
  if (value.kind != Kind::list || value.items[0].kind != Kind::text) return take_text(value);
  std::vector<std::string> passages;
  passages.reserve(value.items.size());
  for (Value& item : value.items) passages.push_back(take_text(item));
  return joined(passages, "\n\n");
}

Conversation from_pair(Value& object, const Layout& layout) {
  Conversation messages;
  if (Value* const history = as_list(layout.filled(object, Part::history))) append_history(*history, messages);
  Value* const question = layout.filled(object, Part::question);
  Value* const input = layout.filled(object, Part::input);
  Value* const context = layout.filled(object, Part::context);
  append_turn(question != nullptr ? question : input, "user", messages);
  if (question != nullptr && input != nullptr) messages.back().content += "\n\n" + take_text(*input);
  if (context != nullptr) messages.back().content += "\n\n" + take_passages(*context);
  append_turn(layout.filled(object, Part::answer), "assistant", messages);
  // Answers in the history do not make up for it.
  if (is_blank(messages.back().content)) throw Unusable("no answer");
  return messages;
}

Record from_text(Value& value) {
  if (value.kind == Kind::number) throw Unusable("content that is not text", excerpt(value.text));
  std::string text = take_text(value);
  if (is_blank(text)) throw Unusable("empty record");
  return {.text = std::move(text)};
}

Record from_object(Value& object) {
  const Layout layout(object.keys);
  if (!layout.twins().empty()) throw Unusable("ambiguous keys", excerpts(layout.twins()) + "; keep only one of them");
  const auto filled = [&](Part part) { return layout.filled(object, part); };
  const bool asks = filled(Part::question) != nullptr || filled(Part::input) != nullptr;

  Conversation messages;
  if (Value* const list = as_list(filled(Part::messages)); list != nullptr && !list->items.empty()) {
    append_messages(*list, messages);
  } else if (layout.has_pair() && asks) {
    messages = from_pair(object, layout);
  } else if (layout.has(Part::role) && is_message(object)) {
    throw Unusable("message outside a conversation", "put the turns in a list under \"messages\"");
  } else if (Value* const text = filled(Part::text)) {
    return from_text(*text);
  } else if (const Value* const other = filled(Part::messages)) {
    throw Unusable("messages that are not a list", other->keys.empty() ? excerpt(other->text) : excerpts(other->keys));
  } else if (layout.has_pair() && filled(Part::answer) != nullptr) {
    throw Unusable("empty message", "from the user");
  } else if (layout.makes_a_record() || object.keys.empty()) {
    throw Unusable("empty record");
  } else {
    throw Unusable(asks ? "no answer" : "no known keys", "its keys are " + excerpts(object.keys));
  }

  Value* const system = filled(Part::system);
  if (system != nullptr && messages[0].role != "system") {
    messages.insert(messages.begin(), {"system", take_passages(*system)});
  }
  finish_conversation(messages);
  return {.messages = std::move(messages)};
}

}  // namespace

bool is_known_key(std::string_view key) { return find_key(key).has_value(); }

bool is_messages_key(std::string_view key) {
  const std::optional<size_t> known = find_key(key);
  return known && known_keys[*known].part == Part::messages;
}

bool keys_make_a_record(const std::vector<std::string>& keys) { return Layout(keys).makes_a_record(); }

bool is_message(const Value& value) {
  bool has_role = false;
  bool has_content = false;
  for (size_t at = 0; at < value.keys.size(); ++at) {
    const std::string key = plain_key(value.keys[at]);
    // Beside a text, a role is a side field like any other.
    if (key == "text") return false;
    has_role = has_role || ((key == "role" || key == "from") && !plain_role(value.items[at].text).empty());
    has_content = has_content || key == "content" || key == "value";
  }
  return has_role && has_content;
}

std::vector<std::string> usable_columns(std::vector<std::string> columns) {
  if (columns.size() == 1 && !is_messages_key(columns[0])) columns[0] = "text";
  const Layout layout(columns);
  if (!layout.twins().empty()) {
    throw NotData("ambiguous columns", formatted("The columns {} and {} mean the same. Rename or remove one of them.",
                                                 excerpt(layout.twins()[0]), excerpt(layout.twins()[1])));
  }
  if (!layout.makes_a_record()) {
    throw NotData("no known columns", formatted("It is a table with the columns {}, and it is unclear which to train "
                                                "on. {} Give the columns such names.",
                                                excerpts(columns), shapes_advice));
  }
  return columns;
}

Record record_from(Value& value) {
  if (value.kind == Kind::object) return from_object(value);
  if (value.kind != Kind::list) return from_text(value);
  Record record;
  append_messages(value, record.messages);
  finish_conversation(record.messages);
  return record;
}

}  // namespace lullwork::formats
