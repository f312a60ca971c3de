// The command `tokenize` prints the token ids of a text or a conversation.
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/owner/models/model_tokenizer.h"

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

void print_tokens(const Tokenizer& tokenizer, const Conversation& conversation) {
  Json result = {{"ids", Json::array()}, {"scored", Json::array()}};
  try {
    result["text"] = tokenizer.conversation_text(conversation);
  } catch (const UnsuitableConversation& error) {
    fail("The chat template does not suit the conversation: {}", error.what());
  }
  for (const Token& token : tokenizer.conversation(conversation)) {
    result["ids"].push_back(token.id);
    result["scored"].push_back(token.scored);
  }
  std::cout << to_text(result) << '\n';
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
  std::optional<Conversation> conversation = read_conversation(std::cin);
  if (!conversation) fail(R"(Standard input is empty. Give it a conversation, as {{"messages": [...]}}.)");
  for (; conversation; conversation = read_conversation(std::cin)) print_tokens(tokenizer, *conversation);
}

}  // namespace

void add_tokenize_command(CommandLine& line) {
  line.add(
      "tokenize", "Print the token ids of standard input as a JSON array, adding no special tokens.",
      "tokenize distilbert/distilgpt2 < poem.txt", tokenize_command,
      [](CommandOptions& command, TokenizeArguments& arguments) {
        command.text("MODEL", arguments.model, "Use the tokenizer of this project, Hugging Face folder or hub name.")
            .required();
        command.flag(
            "--chat", arguments.chat,
            R"(Read {"messages": [...]}, or one on each line, and print the text, its ids and which of them count towards the training loss.)");
        declare_chat_template(command, arguments.chat_template);
      });
}

}  // namespace lullwork
