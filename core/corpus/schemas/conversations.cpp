#include "core/corpus/schemas/conversations.h"

#include <algorithm>
#include <utility>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/keys.h"
#include "core/corpus/schemas/text_markers.h"
#include "core/corpus/schemas/tool_use.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

// Returns the first of these members that is not null. The object's keys must already be normalized.
Value* find_member(Value& object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(object.keys, name);
    if (found == object.keys.end()) continue;
    if (std::find(found + 1, object.keys.end(), name) != object.keys.end()) {
      throw UnusableRecord("ambiguous keys", formatted("{} appears twice in a message", excerpt(name)));
    }
    Value& value = object.items[found - object.keys.begin()];
    if (value.kind != Kind::null) return &value;
  }
  return nullptr;
}

void normalize_keys(Value& object) {
  for (std::string& key : object.keys) key = normalized_key(key);
}

// ShareGPT gives a turn that only calls tools a role of its own.
bool is_calling_role(std::string_view role) {
  return is_among(normalized_key(role), {"function_call", "function_calls", "tool_call", "tool_calls"});
}

std::string text_of_part(Value& part) {
  normalize_keys(part);
  Value* const text = part.kind == Kind::object ? find_member(part, {"text"}) : nullptr;
  if (text != nullptr && text->kind == Kind::text) return std::move(text->text);
  const Value* const type = find_member(part, {"type"});

  throw UnusableRecord("content that is not text",
                       type != nullptr ? "a part of type " + excerpt(type->text) : "a list");
}

// Tables and Parquet write an absent list in many ways.
bool is_absent(const Value* value) {
  return value == nullptr || (value->items.empty() && is_among(trimmed(value->text), {"", "[]", "{}", "null", "None"}));
}

// Takes the reasoning out of a field of its own, or out of the parts of the content.
std::string take_reasoning(Value& message, Value* content) {
  Value* const field = find_member(message, {"reasoning_content", "reasoning", "thinking"});
  std::string reasoning = field != nullptr && field->kind == Kind::text ? take_text(*field) : "";
  if (content != nullptr && content->kind == Kind::list) {
    for (Value& part : content->items) {
      normalize_keys(part);
      const Value* const type = find_member(part, {"type"});
      if (type == nullptr || !is_among(type->text, {"thinking", "reasoning"})) continue;
      if (Value* const thought = find_member(part, {"thinking", "reasoning", "text"})) reasoning += take_text(*thought);
      part = {.kind = Kind::unread};
    }
    std::erase_if(content->items, [](const Value& part) { return part.kind == Kind::unread; });
  }
  return is_blank(reasoning) ? "" : reasoning;
}

// Returns false for an answer that is marked as context only. Each fine-tuning tool has its own key for that.
bool take_scored(Value& answer) {
  if (!is_absent(find_member(answer, {"train_detail", "training_detail"}))) {
    throw UnusableRecord("answer that is scored in part", "an answer is scored whole or not at all");
  }
  bool scored = true;
  for (size_t i = 0; i < answer.keys.size(); ++i) {
    const std::string& key = answer.keys[i];
    Value& mark = answer.items[i];
    const bool inverted = is_among(key, {"mask", "masked"});
    const bool is_mark = inverted || is_among(key, {"weight", "train", "training", "trainable", "loss", "loss_scale",
                                                    "loss_mask", "step_loss_mask"});
    if ((!is_mark && key != "label") || is_absent(&mark)) continue;
    const std::optional<bool> flag = as_flag(mark);
    if (!flag && !is_mark) continue;
    if (!flag) throw UnusableRecord("weight that is neither 0 nor 1", formatted("{} is {}", key, excerpt(mark.text)));
    scored = scored && *flag != inverted;
    mark = {};
  }
  return scored;
}

std::string take_optional_text(Value& object, std::initializer_list<std::string_view> names) {
  Value* const value = find_member(object, names);
  return value != nullptr ? take_text(*value) : "";
}

Message take_tool_result(Value& result) {
  Message message{.role = "tool",
                  .call_id = take_optional_text(result, {"tool_call_id", "tool_use_id", "call_id"}),
                  .tool_name = take_optional_text(result, {"name"})};
  Value* const content = find_member(result, {"content", "value", "text", "output"});
  if (content == nullptr) return message;
  const auto is_text_part = [](const Value& part) {
    return part.kind == Kind::object && std::ranges::count(part.keys, "type") > 0 &&
           std::ranges::count(part.keys, "text") > 0;
  };
  const bool is_json = content->kind == Kind::object ||
                       (content->kind == Kind::list && (content->items.empty() || !is_text_part(content->items[0])));
  message.content = is_json ? take_json(*content) : take_text(*content);
  return message;
}

// Anthropic's form has calls and results as parts of the content. Each result becomes a message, before this one.
void take_tool_parts(Value& content, Message& message, Conversation& messages) {
  for (Value& part : content.items) {
    normalize_keys(part);
    const Value* const type = find_member(part, {"type"});
    if (type == nullptr || !is_among(type->text, {"tool_use", "tool_call", "tool_result"})) continue;
    if (type->text == "tool_result") {
      messages.push_back(take_tool_result(part));
    } else {
      append_tool_calls(part, message.tool_calls);
    }
    part = {.kind = Kind::unread};
  }
  std::erase_if(content.items, [](const Value& part) { return part.kind == Kind::unread; });
}

void append_message(Value& item, Conversation& messages) {
  normalize_keys(item);
  Value* const role = find_member(item, {"role", "from", "speaker"});
  if (role == nullptr) {
    throw UnusableRecord("message without a role", item.keys.empty() ? "" : "its keys are " + excerpts(item.keys));
  }
  const std::string role_name = std::exchange(*role, {}).text;
  Message message{is_calling_role(role_name) ? "assistant" : role_named(role_name)};
  if (message.role == "tool") return messages.push_back(take_tool_result(item));
  for (const std::string_view key : {"tool_calls", "function_call", "function_calls"}) {
    if (Value* const calls = find_member(item, {key}); !is_absent(calls)) append_tool_calls(*calls, message.tool_calls);
  }
  Value* const content = find_member(item, {"content", "value", "text", "parts"});
  if (content != nullptr && is_calling_role(role_name)) append_tool_calls(*content, message.tool_calls);
  const size_t earlier = messages.size();
  if (content != nullptr && content->kind == Kind::list) take_tool_parts(*content, message, messages);
  if (!message.tool_calls.empty() && !message.is_answer())
    throw UnusableRecord("tool call outside an answer", "from the " + message.role);
  if (message.is_answer()) {
    message.reasoning = take_reasoning(item, content);
    message.scored = take_scored(item);
  }
  if (content != nullptr) message.content = take_text(*content);
  if (is_calling_role(role_name) && !messages.empty() && messages.back().is_answer()) {
    std::ranges::move(message.tool_calls, std::back_inserter(messages.back().tool_calls));
  } else if (messages.size() == earlier || !is_blank(message.content)) {
    messages.push_back(std::move(message));
  }
}

}  // namespace

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\r\n\f\v") == std::string_view::npos; }

bool holds_text(std::string_view text) {
  return std::ranges::any_of(
      text, [](uint8_t byte) { return byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'); });
}

bool holds_text(const Value& value) {
  if (value.kind == Kind::text) return holds_text(value.text);
  return value.kind == Kind::unread ||
         std::ranges::any_of(value.items, [](const Value& item) { return holds_text(item); });
}

std::optional<bool> as_flag(const Value& value) {
  const std::string word = lower_case(trimmed(std::string_view(value.text).substr(0, 16)));
  if (is_among(word, {"true", "1", "1.0", "1,0", "1.00", "1,00"})) return true;
  if (is_among(word, {"false", "0", "0.0", "0,0", "0.00", "0,00"})) return false;
  return std::nullopt;
}

std::string take_text(Value& value) {
  if (value.kind == Kind::object)
    throw UnusableRecord("content that is not text", "an object with " + excerpts(value.keys));
  std::string text = std::move(value.text);
  // Only a single bare string is accepted, because several could be either paragraphs or alternative answers.
  const bool one_string = value.items.size() == 1 && value.items[0].kind == Kind::text;
  for (Value& part : value.items) text += one_string ? part.text : text_of_part(part);
  value = {};
  if (const size_t pos = find_stray_byte(text); pos != std::string::npos) throw stray_byte(text[pos]);
  unify_line_ends(text);
  return text;
}

std::string role_named(std::string_view name) {
  if (const std::string_view role = canonical_role(name); !role.empty()) return std::string(role);
  if (is_among(normalized_key(name), {"tool", "tool_response", "tool_result", "tool_results", "function",
                                      "function_response", "function_result", "observation", "ipython", "environment"}))
    return "tool";
  throw UnusableRecord("unknown role", excerpt(name));
}

void append_messages(Value& list, Conversation& messages) {
  for (Value& item : list.items) append_message(item, messages);
}

void append_history(Value& list, Conversation& messages) {
  if (!list.items.empty() && list.items[0].kind == Kind::object) return append_messages(list, messages);
  for (Value& pair : list.items) {
    if (pair.kind != Kind::list || pair.items.size() != 2) throw UnusableRecord("history that is not a list of pairs");
    messages.push_back({"user", take_text(pair.items[0])});
    messages.push_back({"assistant", take_text(pair.items[1])});
  }
}

void finish_conversation(Conversation& messages, bool is_prompt) {
  // The chat template ends each turn itself.
  for (Message& message : messages) {
    if (message.role == "assistant") message.content.resize(without_end_markers(message.content).size());
  }
  // A tool may have nothing to say, and an answer may only call tools.
  const auto is_empty = [](const Message& message) {
    return is_blank(message.content) && message.tool_calls.empty() && message.role != "tool";
  };
  const auto is_answer = [&](const Message& message) { return message.role == "assistant" && !is_empty(message); };
  std::erase_if(messages, [&](const Message& message) { return message.role == "system" && is_empty(message); });
  if (std::ranges::all_of(messages, is_empty)) throw UnusableRecord("empty record");
  if (is_prompt && messages.back().role == "assistant" && is_empty(messages.back())) messages.pop_back();
  if (!is_prompt && std::ranges::none_of(messages, is_answer)) throw UnusableRecord("no answer");
  if (!is_prompt &&
      std::ranges::none_of(messages, [&](const Message& message) { return is_answer(message) && message.scored; })) {
    throw UnusableRecord("no answer that is marked for training");
  }
  if (const auto empty = std::ranges::find_if(messages, is_empty); empty != messages.end()) {
    throw UnusableRecord("empty message", "from the " + empty->role);
  }
}

}  // namespace lullwork::formats
