#include "core/corpus/formats/shapes.h"

#include <algorithm>

#include "core/corpus/formats/conversations.h"
#include "core/corpus/formats/json_values.h"
#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/problems.h"
#include "core/corpus/formats/python_literal.h"
#include "core/corpus/formats/text_markers.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

bool is_empty(const Value& value) { return value.items.empty() && is_blank(value.text); }

// Which known keys an object or a table has, and where.
class Layout {
 public:
  Layout(const std::vector<std::string>& keys, const FieldNames& names) {
    places_.fill(absent);
    unsigned overruled = 0;
    for (const std::string& key : keys) {
      if (const std::optional<size_t> own = names.find_own(key)) overruled |= rivals_of(known_keys[*own].part);
    }
    for (size_t place = 0; place < keys.size(); ++place) {
      const std::optional<size_t> known = names.find(keys[place]);
      if (!known) continue;
      const Part part = known_keys[*known].part;
      if ((overruled & bit(part)) != 0 && !names.find_own(keys[place])) continue;
      if (places_[*known] != absent && part <= Part::text) twins_ = {keys[places_[*known]], keys[place]};
      places_[*known] = place;
      parts_ |= bit(part);
    }
  }

  bool has(Part part) const { return (parts_ & bit(part)) != 0; }
  bool has_question() const { return has(Part::question) || has(Part::input); }
  bool has_pair() const { return has_question() && has(Part::answer); }
  bool makes_a_record() const {
    return has(Part::text) || has(Part::messages) || has_pair() || (has(Part::chosen) && has(Part::rejected));
  }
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

  // The parts whose usual keys are ignored in a record that has the owner's own field for this one.
  static unsigned rivals_of(Part part) {
    const unsigned preference = bit(Part::chosen) | bit(Part::rejected);
    if (part == Part::text) return ~0U;
    if (part == Part::question) return bit(part) | bit(Part::messages);
    if (part == Part::answer) return bit(part) | bit(Part::messages) | preference;
    return part == Part::messages ? bit(part) | preference : bit(part);
  }

  std::array<size_t, known_keys.size()> places_;
  unsigned parts_ = 0;
  std::vector<std::string> twins_;
};

// A table's cell holds a list as JSON, or as Python prints it.
Value parse_cell(std::string_view text) {
  try {
    return parse_json(text, {});
  } catch (const Unusable&) {
    return parse_python_literal(text);
  }
}

Value* as_list(Value* value) {
  if (value == nullptr) return nullptr;
  if (value->kind == Kind::text && trimmed(value->text).starts_with('[')) *value = parse_cell(value->text);
  return value->kind == Kind::list ? value : nullptr;
}

// Turns a cell that holds messages into their list. An answer may as well be some other JSON, which stays text.
bool holds_messages(Value& value) {
  const auto opens_with_message = [](const Value& list) { return !list.items.empty() && is_message(list.items[0]); };
  if (value.kind == Kind::text && trimmed(value.text).starts_with("[{")) {
    try {
      if (Value list = parse_cell(value.text); opens_with_message(list)) value = std::move(list);
    } catch (const Unusable&) {
      return false;
    }
  }
  return value.kind == Kind::list && opens_with_message(value);
}

void append_turn(Value* value, const char* role, Conversation& messages) {
  if (value != nullptr && holds_messages(*value)) return append_messages(*value, messages);
  std::string text = value != nullptr ? take_text(*value) : "";
  if (!opens_with_turn(text)) return messages.push_back({role, std::move(text)});
  for (Message& turn : parse_turns(text)) messages.push_back(std::move(turn));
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
  if (messages.empty()) throw Unusable("empty message", "from the user");
  if (question != nullptr && input != nullptr) messages.back().content += "\n\n" + take_text(*input);
  if (context != nullptr) messages.back().content += "\n\n" + take_passages(*context);
  // Answers in the history or within the prompt lead up to the record's own answer, and are not learnt.
  for (Message& message : messages) message.scored = message.role != "assistant";
  append_turn(layout.filled(object, Part::answer), "assistant", messages);
  if (is_blank(messages.back().content)) throw Unusable("no answer");
  return messages;
}

// Refuses a conversation that its record marks as a bad example.
void require_approval(Value& object, const Layout& layout) {
  for (const Part part : {Part::label, Part::weight}) {
    Value* const mark = layout.filled(object, part);
    const std::optional<bool> flag = mark != nullptr ? as_flag(*mark) : std::nullopt;
    if (!flag) continue;
    const std::string& key = object.keys[mark - object.items.data()];
    if (!*flag) {
      throw Unusable(part == Part::label ? "answer labelled as bad" : "no answer that is marked for training",
                     formatted("{} is {}", excerpt(key), printable(trimmed(mark->text))));
    }
    *mark = {};
  }
}

bool is_preference_pair(Value& object, const Layout& layout) {
  const Value* const rejected = layout.filled(object, Part::rejected);
  if (rejected == nullptr) return false;
  if (layout.filled(object, Part::chosen) != nullptr) return !as_flag(*rejected) || !layout.has(Part::answer);
  return holds_text(*rejected) && !as_flag(*rejected) && (layout.has(Part::messages) || layout.has_pair());
}

// Adds what the record says beside its turns.
Record complete_conversation(Conversation messages, Value& object, const Layout& layout) {
  require_approval(object, layout);
  Value* const system = layout.filled(object, Part::system);
  if (system != nullptr && messages[0].role != "system") {
    messages.insert(messages.begin(), {"system", take_passages(*system)});
    *system = {};
  }
  Value* const reasoning = layout.filled(object, Part::reasoning);
  Message& last = messages.back();
  if (reasoning != nullptr && reasoning->kind == Kind::text && last.role == "assistant" && last.reasoning.empty()) {
    last.reasoning = take_text(*reasoning);
  }
  finish_conversation(messages);
  return {.messages = std::move(messages)};
}

Record from_text(Value& value) {
  if (value.kind == Kind::number) throw Unusable("content that is not text", excerpt(value.text));
  std::string text = take_text(value);
  if (is_blank(text)) throw Unusable("empty record");
  return {.text = std::move(text)};
}

Record from_object(Value& object, const FieldNames& names) {
  const Layout layout(object.keys, names);
  if (!layout.twins().empty()) throw Unusable("ambiguous keys", excerpts(layout.twins()) + "; keep only one of them");
  if (is_preference_pair(object, layout)) {
    throw Unusable("preference data", "Lullwork does not train on pairs of a chosen and a rejected answer");
  }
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
  return complete_conversation(std::move(messages), object, layout);
}

}  // namespace

bool is_messages_key(std::string_view key, const FieldNames& names) {
  const std::optional<size_t> known = names.find(key);
  return known && known_keys[*known].part == Part::messages;
}

bool keys_make_a_record(const std::vector<std::string>& keys, const FieldNames& names) {
  return Layout(keys, names).makes_a_record();
}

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

std::vector<std::string> usable_columns(std::vector<std::string> columns, const FieldNames& names) {
  if (columns.size() == 1 && !is_messages_key(columns[0], names)) columns[0] = "text";
  const Layout layout(columns, names);
  if (!layout.twins().empty()) {
    throw NotData("ambiguous columns", formatted("The columns {} and {} mean the same. Rename or remove one of them.",
                                                 excerpt(layout.twins()[0]), excerpt(layout.twins()[1])));
  }
  if (!layout.makes_a_record()) {
    throw NotData("no known columns", formatted("It is a table with the columns {}, and it is unclear which to train "
                                                "on. {}",
                                                excerpts(columns), shapes_advice(columns)));
  }
  return columns;
}

Record record_from(Value& value, const FieldNames& names) {
  if (value.kind == Kind::object) return from_object(value, names);
  if (value.kind != Kind::list) return from_text(value);
  Record record;
  append_messages(value, record.messages);
  finish_conversation(record.messages);
  return record;
}

std::string shapes_advice(const std::vector<std::string>& keys) {
  std::vector<std::string> names;
  for (const std::string& key : keys) {
    const std::string name = printable(plain_key(key));
    if (!is_among(name, {"", "id", "index"}) && !name.starts_with("unnamed:")) names.push_back(name);
  }
  if (names.size() < 2) names.resize(2, "NAME");
  return formatted(
      R"(A record needs "text", or "messages", or "prompt" and "completion", or "instruction" and "output". )"
      "Say which of your fields those are, as with --field prompt={0} --field completion={1} or with --field text={0}.",
      names[0], names[1]);
}

}  // namespace lullwork::formats
