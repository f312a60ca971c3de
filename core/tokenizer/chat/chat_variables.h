// Turns a conversation into the variables of a chat template. Each string is tagged with the message that it is from.
#pragma once

#include "core/tokenizer/chat/conversation.h"
#include "core/tokenizer/jinja/interpreter.h"

namespace lullwork::chat {

// A label is a tool call's name or id, which a template may repeat beside the call's result.
enum class Part : uint8_t { content, reasoning, arguments, label };

// The tools and the other variables count as one more message, after the last.
constexpr jinja::Tag tag_of(size_t message, Part part) {
  return static_cast<jinja::Tag>((message + 1) << 2) | static_cast<jinja::Tag>(part);
}
constexpr bool is_markup(jinja::Tag tag) { return (tag & ~jinja::generation_bit) == 0; }
// For markup, this gives an index that no message has.
constexpr size_t message_of(jinja::Tag tag) { return size_t{(tag & ~jinja::generation_bit) >> 2} - 1; }
constexpr Part part_of(jinja::Tag tag) { return static_cast<Part>(tag & 3); }

// Says how a template wants what templates disagree about.
struct Dialect {
  // True if reasoning goes into the content, as a <think> block.
  bool inlines_reasoning = false;
  // True if a call's arguments are a JSON text, and not an object.
  bool wants_arguments_as_text = false;
  // True if every call needs an id of nine letters and digits, as in Mistral's templates.
  bool wants_nine_character_ids = false;
};

// Returns the reasoning of a field of its own, or else that of a <think> block in the content.
std::string_view reasoning_of(const Message& message);

// Gives `messages`, `tools`, `enable_thinking` and the conversation's own variables. Only the first `count` messages
// are listed. Thinking is enabled if any message has reasoning.
jinja::Variables variables_of(const Conversation& conversation, size_t count, const Dialect& dialect);

}  // namespace lullwork::chat
