#include "core/tokenizer/chat/chat_variables.h"

#include <algorithm>
#include <deque>

#include "core/tokenizer/jinja/printing.h"

namespace lullwork::chat {
namespace {

using jinja::text_value;
using jinja::Value;

class Entries {
 public:
  Entries& add(std::string_view key, Value item) {
    keys_.push_back(text_value(key));
    items_.push_back(std::move(item));
    return *this;
  }
  Value finish() { return Value::dictionary(std::move(keys_), std::move(items_)); }

 private:
  jinja::Values keys_;
  jinja::Values items_;
};

Value json_value(const std::string& text, jinja::Tag tag, std::string_view what) {
  std::optional<Value> value = jinja::from_json(text, tag);
  if (!value) fail<UnsuitableConversation>("{} are not JSON", what);
  return std::move(*value);
}

class MessageWriter {
 public:
  explicit MessageWriter(const Dialect& dialect) : dialect_(dialect) {}

  Value write(const Message& message, size_t index) {
    Entries entries;
    entries.add("role", text_value(message.role)).add("content", content_of(message, index));
    if (!message.reasoning.empty() && !dialect_.inlines_reasoning) {
      // Each family of models has its own key for this.
      const Value reasoning = text_value(message.reasoning, tag_of(index, Part::reasoning));
      entries.add("reasoning_content", reasoning).add("reasoning", reasoning).add("thinking", reasoning);
    }
    if (!message.tool_calls.empty()) entries.add("tool_calls", calls_of(message, index));
    if (message.role == "tool") add_answered_call(entries, message, tag_of(index, Part::label));
    return entries.finish();
  }

 private:
  struct OpenCall {
    const ToolCall* call = nullptr;
    std::string id;
  };

  Value content_of(const Message& message, size_t index) const {
    const jinja::Tag content_tag = tag_of(index, Part::content);
    const std::string_view content = message.content;
    const std::string_view reasoning = reasoning_of(message);
    if (reasoning.empty() || (!message.reasoning.empty() && !dialect_.inlines_reasoning))
      return text_value(content, content_tag);
    const bool is_inside = message.reasoning.empty();
    const size_t start = is_inside ? reasoning.data() - content.data() : 0;
    jinja::TaggedText text(is_inside ? content.substr(0, start) : "<think>\n", is_inside ? content_tag : 0);
    text.append(reasoning, tag_of(index, Part::reasoning));
    if (!is_inside) text.append("\n</think>\n\n");
    text.append(content.substr(is_inside ? start + reasoning.size() : 0), content_tag);
    return text;
  }

  Value calls_of(const Message& message, size_t index) {
    const jinja::Tag label = tag_of(index, Part::label);
    jinja::Values calls;
    open_calls_.clear();
    for (const ToolCall& call : message.tool_calls) {
      Value arguments = json_value(call.arguments, tag_of(index, Part::arguments), "a tool call's arguments");
      if (dialect_.wants_arguments_as_text) arguments = jinja::as_json(arguments, {});
      ++calls_seen_;
      const bool needs_id = call.id.empty() || (dialect_.wants_nine_character_ids && call.id.size() != 9);
      open_calls_.push_back({&call, needs_id ? formatted("call{:05}", calls_seen_) : call.id});
      calls.push_back(
          Entries()
              .add("id", text_value(open_calls_.back().id, label))
              .add("type", text_value("function"))
              .add("function", Entries().add("name", text_value(call.name, label)).add("arguments", arguments).finish())
              .finish());
    }
    return Value::list(std::move(calls));
  }

  // A result that names no call answers the first one that is still open.
  void add_answered_call(Entries& entries, const Message& result, jinja::Tag label) {
    auto answered = std::ranges::find_if(open_calls_, [&](const OpenCall& open) {
      return result.call_id.empty() ? open.call->name == result.tool_name : open.call->id == result.call_id;
    });
    if (answered == open_calls_.end()) answered = open_calls_.begin();
    const bool is_known = answered != open_calls_.end();
    const std::string& id = is_known ? answered->id : result.call_id;
    const std::string& name = is_known && result.tool_name.empty() ? answered->call->name : result.tool_name;
    if (!id.empty()) entries.add("tool_call_id", text_value(id, label));
    if (!name.empty()) entries.add("name", text_value(name, label));
    if (is_known) open_calls_.erase(answered);
  }

  const Dialect& dialect_;
  std::deque<OpenCall> open_calls_;
  int calls_seen_ = 0;
};

}  // namespace

std::string_view reasoning_of(const Message& message) {
  if (!message.reasoning.empty() || !message.is_answer()) return message.reasoning;
  const size_t close = message.content.find("</think>");
  if (close == std::string::npos) return {};
  const std::string_view before = std::string_view(message.content).substr(0, close);
  constexpr std::string_view opener = "<think>";
  const size_t open = before.rfind(opener);
  return trimmed(before.substr(open == std::string_view::npos ? 0 : open + opener.size()));
}

jinja::Variables variables_of(const Conversation& conversation, size_t count, const Dialect& dialect) {
  MessageWriter writer(dialect);
  jinja::Values messages;
  for (size_t i = 0; i < count; ++i) messages.push_back(writer.write(conversation[i], i));
  const jinja::Tag side_tag = tag_of(conversation.size(), Part::content);
  jinja::Variables variables = {{"messages", Value::list(std::move(messages))}};
  if (!conversation.template_variables.empty()) {
    const Value own = json_value(conversation.template_variables, side_tag, "the chat_template_kwargs");
    const jinja::Container& entries = own.required_dictionary();
    for (size_t i = 0; i < entries.keys.size(); ++i)
      variables.emplace_back(entries.keys[i].required_text().bytes(), entries.items[i]);
  }
  variables.emplace_back("tools",
                         conversation.tools.empty() ? nullptr : json_value(conversation.tools, side_tag, "the tools"));
  variables.emplace_back("documents", nullptr);
  variables.emplace_back("enable_thinking", std::ranges::any_of(conversation, [](const Message& message) {
                           return !reasoning_of(message).empty();
                         }));
  return variables;
}

}  // namespace lullwork::chat
