#include "core/tokenizer/chat/conversation.h"

#include <nlohmann/json.hpp>

#include "core/tokenizer/jinja/budget.h"

namespace lullwork {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string compact(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson json_of(const Message& message) {
  OrderedJson json = {{"role", message.role}, {"content", message.content}};
  if (!message.reasoning.empty()) json["reasoning_content"] = message.reasoning;
  for (const ToolCall& call : message.tool_calls) {
    OrderedJson& entry = json["tool_calls"].emplace_back();
    if (!call.id.empty()) entry["id"] = call.id;
    entry["type"] = "function";
    entry["function"] = {{"name", call.name}, {"arguments", OrderedJson::parse(call.arguments)}};
  }
  if (!message.call_id.empty()) json["tool_call_id"] = message.call_id;
  if (!message.tool_name.empty()) json["name"] = message.tool_name;
  if (!message.scored) json["weight"] = 0;
  return json;
}

std::string optional_text(const OrderedJson& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<std::string>() : "";
}

Message message_from(const OrderedJson& json) {
  Message message{.role = json.at("role").get<std::string>(),
                  .content = optional_text(json, "content"),
                  .reasoning = optional_text(json, "reasoning_content"),
                  .scored = json.value("weight", 1) != 0,
                  .call_id = optional_text(json, "tool_call_id"),
                  .tool_name = optional_text(json, "name")};
  for (const OrderedJson& call : json.value("tool_calls", OrderedJson())) {
    const OrderedJson& function = call.at("function");
    const OrderedJson& arguments = function.at("arguments");
    message.tool_calls.push_back({function.at("name").get<std::string>(),
                                  arguments.is_string() ? arguments.get<std::string>() : compact(arguments),
                                  optional_text(call, "id")});
  }
  return message;
}

}  // namespace

std::string messages_as_json(const Conversation& conversation) {
  OrderedJson list = OrderedJson::array();
  for (const Message& message : conversation) list.push_back(json_of(message));
  return compact(list);
}

std::string conversation_to_json(const Conversation& conversation) {
  std::string json = R"({"messages":)" + messages_as_json(conversation);
  if (!conversation.tools.empty()) json += R"(,"tools":)" + conversation.tools;
  if (!conversation.template_variables.empty()) json += R"(,"chat_template_kwargs":)" + conversation.template_variables;
  return json + "}";
}

std::string conversation_to_json(const Conversation& conversation, const Json& more) {
  std::string json = conversation_to_json(conversation);
  if (more.empty()) return json;
  json.back() = ',';
  return json + to_text(more).substr(1);
}

std::optional<Conversation> read_conversation(std::istream& stream) {
  if ((stream >> std::ws).eof()) return std::nullopt;
  try {
    OrderedJson record;
    stream >> record;
    // Copying and printing recurse, so the depth is checked first.
    std::vector<std::pair<const OrderedJson*, int>> pending = {{&record, 1}};
    while (!pending.empty()) {
      const auto [json, depth] = pending.back();
      pending.pop_back();
      if (depth > jinja::max_depth) fail("A conversation is nested more than {} levels deep.", jinja::max_depth);
      if (!json->is_structured()) continue;
      for (const OrderedJson& item : *json) pending.emplace_back(&item, depth + 1);
    }
    Conversation conversation;
    for (const OrderedJson& message : record.at("messages")) conversation.push_back(message_from(message));
    if (!record["tools"].is_null()) conversation.tools = compact(record["tools"]);
    if (!record["chat_template_kwargs"].is_null())
      conversation.template_variables = compact(record["chat_template_kwargs"]);
    return conversation;
  } catch (const OrderedJson::exception& error) {
    const std::string_view cause = error.what();
    fail(R"(A conversation must be JSON of the form {{"messages": [{{"role": ..., "content": ...}}]}}: {}.)",
         printable(cause.substr(cause.find("] ") + 2, 200)));
  }
}

}  // namespace lullwork
