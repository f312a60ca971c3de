// The command `tokenize` prints the token ids of a text or a conversation.
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/tokenizer/chat_template.h"

namespace lullwork {
namespace {

struct TokenizeArguments : CommonArguments {
  std::string model;
  bool chat = false;
  std::string chat_template;
};

std::string standard_input() {
  std::ostringstream bytes;
  bytes << std::cin.rdbuf();
  return std::move(bytes).str();
}

Conversation parse_conversation(const std::string& input) {
  const Json record = parse_json_object(input, "conversation on standard input");
  Conversation messages;
  for (const Json& message : array_field(record, "messages", input.size())) {
    messages.push_back({text_field(message, "role"), text_field(message, "content", input.size())});
  }
  return messages;
}

void tokenize_command(const TokenizeArguments& arguments) {
  const auto report_wait = [](int64_t waited, int64_t seconds) {
    if (waited == 0) std::cerr << formatted("Waiting {} s, as the hub's rate limit asks.\n", seconds);
  };
  const Tokenizer tokenizer = tokenizer_named(arguments.model, arguments.chat_template, {.on_rate_limit = report_wait});
  if (!arguments.chat) {
    std::cout << to_text(tokenizer.encode(standard_input())) << '\n';
    return;
  }
  Json result = {{"ids", Json::array()}, {"scored", Json::array()}};
  for (const Token& token : tokenizer.conversation(parse_conversation(standard_input()))) {
    result["ids"].push_back(token.id);
    result["scored"].push_back(token.scored);
  }
  std::cout << to_text(result) << '\n';
}

}  // namespace

void add_tokenize_command(CommandLine& line) {
  line.add("tokenize", "Print the token ids of standard input as a JSON array, adding no special tokens.",
           "tokenize distilbert/distilgpt2 < poem.txt", tokenize_command,
           [](CommandOptions& command, TokenizeArguments& arguments) {
             command
                 .text("MODEL", arguments.model, "Use the tokenizer of this project, Hugging Face folder or hub name.")
                 .required();
             command.flag(
                 "--chat", arguments.chat,
                 R"(Read {"messages": [...]}, and print its ids and which of them count towards the training loss.)");
             command.choice("--chat-template", arguments.chat_template, chat_template_names(),
                            "Use this chat template instead of the model's own.");
           });
}

}  // namespace lullwork
