#include "core/corpus/formats/conversations.h"

#include <algorithm>

#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/problems.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

using Kind = Value::Kind;

// The first of these members that is not null. Its keys must have been made plain.
Value* member(Value& object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(object.keys, name);
    if (found == object.keys.end()) continue;
    if (std::find(found + 1, object.keys.end(), name) != object.keys.end()) {
      throw Unusable("ambiguous keys", formatted("{} appears twice in a message", excerpt(name)));
    }
    Value& value = object.items[found - object.keys.begin()];
    if (value.kind != Kind::null) return &value;
  }
  return nullptr;
}

void make_keys_plain(Value& object) {
  for (std::string& key : object.keys) key = plain_key(key);
}

std::string text_of_part(Value& part) {
  make_keys_plain(part);
  Value* const text = part.kind == Kind::object ? member(part, {"text"}) : nullptr;
  if (text != nullptr && text->kind == Kind::text) return std::move(text->text);
  const Value* const type = member(part, {"type"});
  throw Unusable("content that is not text", type != nullptr ? "a part of type " + excerpt(type->text) : "a list");
}

}  // namespace

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\r\n\f\v") == std::string_view::npos; }

std::string take_text(Value& value) {
  if (value.kind == Kind::object) throw Unusable("content that is not text", "an object with " + excerpts(value.keys));
  std::string text = std::move(value.text);
  // Several bare strings could be paragraphs, or as well answers to choose from.
  const bool one_string = value.items.size() == 1 && value.items[0].kind == Kind::text;
  for (Value& part : value.items) text += one_string ? part.text : text_of_part(part);
  if (const size_t at = find_stray_byte(text); at != std::string::npos) throw stray_byte(text[at]);
  unify_line_ends(text);
  return text;
}

void append_messages(Value& list, Conversation& messages) {
  for (Value& item : list.items) {
    make_keys_plain(item);
    const Value* const role = member(item, {"role", "from", "speaker"});
    if (role == nullptr) {
      throw Unusable("message without a role", item.keys.empty() ? "" : "its keys are " + excerpts(item.keys));
    }
    const std::string_view plain = plain_role(role->text);
    if (plain.empty()) throw Unusable("unknown role", excerpt(role->text));
    Value* const content = member(item, {"content", "value", "text", "parts"});
    messages.push_back({std::string(plain), content != nullptr ? take_text(*content) : ""});
  }
}

void append_history(Value& list, Conversation& messages) {
  if (!list.items.empty() && list.items[0].kind == Kind::object) return append_messages(list, messages);
  for (Value& pair : list.items) {
    if (pair.kind != Kind::list || pair.items.size() != 2) throw Unusable("history that is not a list of pairs");
    messages.push_back({"user", take_text(pair.items[0])});
    messages.push_back({"assistant", take_text(pair.items[1])});
  }
}

void finish_conversation(Conversation& messages) {
  const auto is_empty = [](const Message& message) { return is_blank(message.content); };
  const auto is_answer = [&](const Message& message) { return message.role == "assistant" && !is_empty(message); };
  std::erase_if(messages, [&](const Message& message) { return message.role == "system" && is_empty(message); });
  if (std::ranges::all_of(messages, is_empty)) throw Unusable("empty record");
  if (std::ranges::none_of(messages, is_answer)) throw Unusable("no answer");
  if (const auto empty = std::ranges::find_if(messages, is_empty); empty != messages.end()) {
    throw Unusable("empty message", "from the " + empty->role);
  }
}

}  // namespace lullwork::formats
