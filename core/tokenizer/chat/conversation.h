// Holds a conversation, with its tools, tool calls and reasoning, and converts it to and from JSON.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {

struct ToolCall {
  std::string name;
  // This is a JSON object, as text.
  std::string arguments = "{}";
  // The id may be empty.
  std::string id = {};

  bool operator==(const ToolCall&) const = default;
};

struct Message {
  // The role is "system", "user", "assistant" or "tool".
  std::string role;
  std::string content;
  // This is the assistant's reasoning before its answer. Only some chat templates have a place for it.
  std::string reasoning = {};
  // False for an answer that the model reads as context and does not learn to write.
  bool scored = true;
  std::vector<ToolCall> tool_calls = {};
  // A tool's result may name the call that it answers, and its tool.
  std::string call_id = {};
  std::string tool_name = {};

  bool is_answer() const { return role == "assistant"; }
  bool operator==(const Message&) const = default;
};

struct Conversation : std::vector<Message> {
  using vector::vector;

  // These two are JSON texts, or empty: the list of tools that the model may call, and an object with more variables
  // for the chat template, such as enable_thinking.
  std::string tools;
  std::string template_variables;

  // Calls the function for every text that the conversation holds, other than the roles.
  template <class Visit>
  void for_each_text(const Visit& visit) const {
    visit(tools);
    visit(template_variables);
    for (const Message& message : *this) {
      for (const std::string* text : {&message.content, &message.reasoning, &message.call_id, &message.tool_name})
        visit(*text);
      for (const ToolCall& call : message.tool_calls) {
        for (const std::string* text : {&call.name, &call.arguments, &call.id}) visit(*text);
      }
    }
  }
  bool operator==(const Conversation&) const = default;
};

// The chat template works, but not for this conversation. The message says why, in a few words.
class UnsuitableConversation : public Error {
 public:
  using Error::Error;
};

// These two use OpenAI's form: {"messages": [...], "tools": [...]}. The reader returns nothing at the stream's end.
std::string conversation_to_json(const Conversation& conversation);
std::optional<Conversation> read_conversation(std::istream& stream);
// This form adds the members of an object.
std::string conversation_to_json(const Conversation& conversation, const Json& more);
// Returns only the list of messages.
std::string messages_as_json(const Conversation& conversation);

}  // namespace lullwork
