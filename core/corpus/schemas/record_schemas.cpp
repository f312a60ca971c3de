#include "core/corpus/schemas/record_schemas.h"

#include <algorithm>

#include "core/corpus/formats/json_values.h"
#include "core/corpus/formats/python_literal.h"
#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/conversations.h"
#include "core/corpus/schemas/keys.h"
#include "core/corpus/schemas/multiple_choice.h"
#include "core/corpus/schemas/text_markers.h"
#include "core/corpus/schemas/tool_use.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

bool is_empty_value(const Value& value) { return value.items.empty() && is_blank(value.text); }

// Records which known keys an object or a table has, and at which positions.
class FieldLayout {
 public:
  FieldLayout(const std::vector<std::string>& keys, const FieldNames& names)
      : reads_prompts_(names.reads_prompts()), reads_choices_(names.reads_choices()) {
    positions_.fill(absent);
    unsigned overridden = 0;
    for (const std::string& key : keys) {
      if (const std::optional<size_t> custom = names.find_custom(key))
        overridden |= overridden_by(known_keys[*custom].kind);
    }
    for (size_t position = 0; position < keys.size(); ++position) {
      const std::optional<size_t> known = names.find(keys[position]);
      if (!known) continue;
      const FieldKind kind = known_keys[*known].kind;
      if ((overridden & bit(kind)) != 0 && !names.find_custom(keys[position])) continue;
      if (positions_[*known] != absent && kind <= FieldKind::text)
        duplicate_keys_ = {keys[positions_[*known]], keys[position]};
      positions_[*known] = position;
      kinds_ |= bit(kind);
    }
  }

  bool has(FieldKind kind) const { return (kinds_ & bit(kind)) != 0; }
  bool has_question() const { return has(FieldKind::question) || has(FieldKind::input); }
  bool reads_prompts() const { return reads_prompts_; }
  bool has_pair() const { return has_question() && (reads_prompts_ || has(FieldKind::answer)); }
  bool makes_a_record() const {
    return has(FieldKind::text) || has(FieldKind::messages) || has_pair() ||
           (has(FieldKind::chosen) && has(FieldKind::rejected)) || (reads_choices_ && has(FieldKind::choices));
  }
  // Returns two keys that mean the same, or nothing.
  const std::vector<std::string>& duplicate_keys() const { return duplicate_keys_; }

  // Returns the first field of this kind that holds anything.
  Value* filled(Value& object, FieldKind kind) const {
    if (!has(kind)) return nullptr;
    for (size_t known = 0; known < known_keys.size(); ++known) {
      if (known_keys[known].kind != kind || positions_[known] == absent) continue;
      if (Value& value = object.items[positions_[known]]; !is_empty_value(value)) return &value;
    }
    return nullptr;
  }

 private:
  static constexpr size_t absent = SIZE_MAX;
  static unsigned bit(FieldKind kind) { return 1U << static_cast<unsigned>(kind); }

  // Returns the kinds whose usual keys are ignored in a record that has the owner's custom field of this kind.
  static unsigned overridden_by(FieldKind kind) {
    const unsigned preference = bit(FieldKind::chosen) | bit(FieldKind::rejected);
    if (kind == FieldKind::text) return ~0U;
    if (kind == FieldKind::question) return bit(kind) | bit(FieldKind::messages);
    if (kind == FieldKind::answer) return bit(kind) | bit(FieldKind::messages) | preference;
    return kind == FieldKind::messages ? bit(kind) | preference : bit(kind);
  }

  bool reads_prompts_;
  bool reads_choices_;
  std::array<size_t, known_keys.size()> positions_;
  unsigned kinds_ = 0;
  std::vector<std::string> duplicate_keys_;
};

// A table's cell holds a list as JSON, or as Python prints it.
Value parse_cell(std::string_view text) {
  try {
    return parse_json(text, {});
  } catch (const UnusableRecord&) {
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
    } catch (const UnusableRecord&) {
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

// Reads one passage or a list of them.
std::string take_passages(Value& value) {
  if (value.kind != Kind::list || value.items[0].kind != Kind::text) return take_text(value);
  std::vector<std::string> passages;
  passages.reserve(value.items.size());
  for (Value& item : value.items) passages.push_back(take_text(item));
  return joined(passages, "\n\n");
}

Conversation take_prompt(Value& object, const FieldLayout& layout) {
  Conversation messages;
  if (Value* const history = as_list(layout.filled(object, FieldKind::history))) append_history(*history, messages);
  Value* const question = layout.filled(object, FieldKind::question);
  Value* const input = layout.filled(object, FieldKind::input);
  Value* const context = layout.filled(object, FieldKind::context);
  append_turn(question != nullptr ? question : input, "user", messages);
  if (messages.empty()) throw UnusableRecord("empty message", "from the user");
  if (question != nullptr && input != nullptr) messages.back().content += "\n\n" + take_text(*input);
  if (context != nullptr) messages.back().content += "\n\n" + take_passages(*context);
  // Answers in the history or within the prompt are context for the record's own answer, and are not scored.
  for (Message& message : messages) message.scored = message.role != "assistant";
  return messages;
}

Conversation from_pair(Value& object, const FieldLayout& layout) {
  Conversation messages = take_prompt(object, layout);
  append_turn(layout.filled(object, FieldKind::answer), "assistant", messages);
  if (is_blank(messages.back().content) && messages.back().tool_calls.empty() && !layout.reads_prompts())
    throw UnusableRecord("no answer");
  return messages;
}

// Throws for a conversation that its record marks as a bad example.
void require_good_example(Value& object, const FieldLayout& layout) {
  for (const FieldKind kind : {FieldKind::label, FieldKind::weight}) {
    Value* const mark = layout.filled(object, kind);
    const std::optional<bool> flag = mark != nullptr ? as_flag(*mark) : std::nullopt;
    if (!flag) continue;
    const std::string& key = object.keys[mark - object.items.data()];
    if (!*flag) {
      throw UnusableRecord(
          kind == FieldKind::label ? "answer labelled as bad" : "no answer that is marked for training",
          formatted("{} is {}", excerpt(key), printable(trimmed(mark->text))));
    }
    *mark = {};
  }
}

bool is_preference_pair(Value& object, const FieldLayout& layout) {
  const Value* const rejected = layout.filled(object, FieldKind::rejected);
  if (rejected == nullptr) return false;
  if (layout.filled(object, FieldKind::chosen) != nullptr) return !as_flag(*rejected) || !layout.has(FieldKind::answer);
  return holds_text(*rejected) && !as_flag(*rejected) && (layout.has(FieldKind::messages) || layout.has_pair());
}

// Adds the system prompt, the tools and the reasoning that the record holds beside its turns.
Record complete_conversation(Conversation messages, Value& object, const FieldLayout& layout) {
  require_good_example(object, layout);
  Value* const system = layout.filled(object, FieldKind::system);
  if (system != nullptr && messages[0].role != "system") {
    messages.insert(messages.begin(), {"system", take_passages(*system)});
    *system = {};
  }
  Value* const reasoning = layout.filled(object, FieldKind::reasoning);
  Message& last = messages.back();
  if (reasoning != nullptr && reasoning->kind == Kind::text && last.role == "assistant" && last.reasoning.empty()) {
    last.reasoning = take_text(*reasoning);
  }
  if (Value* const tools = layout.filled(object, FieldKind::tools)) messages.tools = take_tools(*tools);
  if (Value* const variables = layout.filled(object, FieldKind::template_variables))
    messages.template_variables = take_json_object(*variables, "chat_template_kwargs");
  finish_conversation(messages, layout.reads_prompts());
  return {.messages = std::move(messages)};
}

// Each side is an answer, a list of messages that follow the prompt, or a whole conversation that repeats the prompt.
Conversation with_side(Conversation prompt, Value* side) {
  Conversation turns;
  if (side != nullptr && side->kind == Kind::object) *side = {.kind = Kind::list, .items = {std::move(*side)}};
  if (side != nullptr && side->kind == Kind::text && prompt.empty()) {
    const std::string text = take_text(*side);
    turns = opens_with_turn(text) ? parse_turns(text) : parse_dialogue(text);
    if (turns.empty()) turns.push_back({"assistant", text});
  } else {
    append_turn(side, "assistant", turns);
  }
  if (turns.size() > 1 && !turns.front().is_answer())
    prompt.resize(!prompt.empty() && prompt[0].role == "system" && turns[0].role != "system" ? 1 : 0);
  prompt.insert(prompt.end(), turns.begin(), turns.end());
  return prompt;
}

Record from_preference(Value& object, const FieldLayout& layout) {
  Conversation prompt;
  Value* const list = as_list(layout.filled(object, FieldKind::messages));
  if (layout.filled(object, FieldKind::question) != nullptr || layout.filled(object, FieldKind::input) != nullptr) {
    prompt = take_prompt(object, layout);
  } else if (list != nullptr) {
    append_messages(*list, prompt);
  }
  Value* chosen = layout.filled(object, FieldKind::chosen);
  if (chosen == nullptr) chosen = layout.filled(object, FieldKind::answer);
  // Without a field for it, the chosen answer is the last of the messages.
  Conversation preferred = chosen != nullptr ? with_side(prompt, chosen) : prompt;
  if (!prompt.empty() && prompt.back().is_answer()) prompt.pop_back();
  if (preferred.empty()) throw UnusableRecord("no answer");
  Conversation other = with_side(prompt, layout.filled(object, FieldKind::rejected));
  const size_t given = preferred.size();
  Record record = complete_conversation(std::move(preferred), object, layout);
  Conversation& messages = record.messages;
  if (messages.size() > given && other[0].role != "system") other.insert(other.begin(), messages[0]);
  finish_conversation(other, false);
  std::tie(other.tools, other.template_variables) = std::tie(messages.tools, messages.template_variables);
  const auto same_turn = [](const Message& one, const Message& two) {
    return std::tie(one.role, one.content, one.reasoning, one.tool_calls) ==
           std::tie(two.role, two.content, two.reasoning, two.tool_calls);
  };
  const auto shared = std::ranges::mismatch(messages, other, same_turn).in1 - messages.begin();
  if (shared == std::ssize(messages) || shared == std::ssize(other))
    throw UnusableRecord("pair whose answers are the same");
  if (shared == 0 || !messages[shared].is_answer() || !other[shared].is_answer())
    throw UnusableRecord("pair without a prompt that both answers share");
  for (int64_t i = 0; i < shared; ++i) messages[i].scored = other[i].scored = !messages[i].is_answer();
  record.rejected = std::move(other);
  return record;
}

// As in lm-evaluation-harness, a field called "question" is framed as one, and any other stands as it is.
Record from_choices(Value& object, const FieldLayout& layout) {
  const auto first_filled = [&](std::initializer_list<FieldKind> kinds, const char* missing) -> Value& {
    for (const FieldKind kind : kinds) {
      if (Value* const value = layout.filled(object, kind)) return *value;
    }
    throw UnusableRecord(missing, "its keys are " + excerpts(object.keys));
  };
  Value& choices = first_filled({FieldKind::choices}, "no choices");
  if (choices.kind == Kind::text) choices = parse_cell(choices.text);
  Value& answer = first_filled({FieldKind::gold, FieldKind::label, FieldKind::answer}, "no answer");
  Value& stem = first_filled({FieldKind::question, FieldKind::stem, FieldKind::input, FieldKind::text}, "no question");
  const bool is_question = normalized_key(object.keys[&stem - object.items.data()]) == "question";
  return multiple_choice(is_question ? "Question: " + take_text(stem) + "\nAnswer:" : take_text(stem), choices, answer);
}

Record from_text(Value& value) {
  if (value.kind == Kind::number) throw UnusableRecord("content that is not text", excerpt(value.text));
  std::string text = take_text(value);
  if (is_blank(text)) throw UnusableRecord("empty record");
  return {.text = std::move(text)};
}

Record from_object(Value& object, const FieldNames& names) {
  const FieldLayout layout(object.keys, names);
  if (!layout.duplicate_keys().empty())
    throw UnusableRecord("ambiguous keys", excerpts(layout.duplicate_keys()) + "; keep only one of them");
  if (names.reads_choices()) return from_choices(object, layout);
  if (is_preference_pair(object, layout)) {
    if (names.reads_preferences()) return from_preference(object, layout);
    throw UnusableRecord("preference data", "--method dpo trains on pairs of a chosen and a rejected answer");
  }
  const auto filled = [&](FieldKind kind) { return layout.filled(object, kind); };
  const bool has_prompt = filled(FieldKind::question) != nullptr || filled(FieldKind::input) != nullptr;

  Conversation messages;
  if (Value* const list = as_list(filled(FieldKind::messages)); list != nullptr && !list->items.empty()) {
    append_messages(*list, messages);
  } else if (layout.has_pair() && has_prompt) {
    messages = from_pair(object, layout);
  } else if (layout.has(FieldKind::role) && is_message(object)) {
    throw UnusableRecord("message outside a conversation", "put the turns in a list under \"messages\"");
  } else if (Value* const text = filled(FieldKind::text)) {
    return from_text(*text);
  } else if (const Value* const other = filled(FieldKind::messages)) {
    throw UnusableRecord("messages that are not a list",
                         other->keys.empty() ? excerpt(other->text) : excerpts(other->keys));
  } else if (layout.has_pair() && filled(FieldKind::answer) != nullptr) {
    throw UnusableRecord("empty message", "from the user");
  } else if (layout.makes_a_record() || object.keys.empty()) {
    throw UnusableRecord("empty record");
  } else {
    throw UnusableRecord(has_prompt ? "no answer" : "no known keys", "its keys are " + excerpts(object.keys));
  }
  return complete_conversation(std::move(messages), object, layout);
}

}  // namespace

bool is_messages_key(std::string_view key, const FieldNames& names) {
  const std::optional<size_t> known = names.find(key);
  return known && known_keys[*known].kind == FieldKind::messages;
}

bool keys_make_a_record(const std::vector<std::string>& keys, const FieldNames& names) {
  return FieldLayout(keys, names).makes_a_record();
}

bool is_message(const Value& value) {
  bool has_role = false;
  bool has_content = false;
  for (size_t i = 0; i < value.keys.size(); ++i) {
    const std::string key = normalized_key(value.keys[i]);
    // Beside a text, a role is a side field like any other.
    if (key == "text") return false;
    has_role = has_role || ((key == "role" || key == "from") && !canonical_role(value.items[i].text).empty());
    has_content = has_content || key == "content" || key == "value";
  }
  return has_role && has_content;
}

std::vector<std::string> usable_columns(std::vector<std::string> columns, const FieldNames& names) {
  if (columns.size() == 1 && !is_messages_key(columns[0], names)) columns[0] = "text";
  const FieldLayout layout(columns, names);
  if (!layout.duplicate_keys().empty()) {
    throw UnusableFile("ambiguous columns",
                       formatted("The columns {} and {} mean the same. Rename or remove one of them.",
                                 excerpt(layout.duplicate_keys()[0]), excerpt(layout.duplicate_keys()[1])));
  }
  if (!layout.makes_a_record()) {
    throw UnusableFile("no known columns",
                       formatted("It is a table with the columns {}, and it is unclear which to train "
                                 "on. {}",
                                 excerpts(columns), schema_advice(columns)));
  }
  return columns;
}

Record record_from(Value& value, const FieldNames& names) {
  if (value.kind == Kind::object) return from_object(value, names);
  if (value.kind != Kind::list) return from_text(value);
  Record record;
  append_messages(value, record.messages);
  finish_conversation(record.messages, names.reads_prompts());
  return record;
}

std::string schema_advice(const std::vector<std::string>& keys) {
  std::vector<std::string> names;
  for (const std::string& key : keys) {
    const std::string name = printable(normalized_key(key));
    if (!is_among(name, {"", "id", "index"}) && !name.starts_with("unnamed:")) names.push_back(name);
  }
  if (names.size() < 2) names.resize(2, "NAME");
  return formatted(
      R"(A record needs "text", or "messages", or "prompt" and "completion", or "instruction" and "output". )"
      "Say which of your fields those are, as with --field prompt={0} --field completion={1} or with --field text={0}.",
      names[0], names[1]);
}

}  // namespace lullwork::formats
