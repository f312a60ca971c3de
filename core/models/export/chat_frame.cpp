#include "core/models/export/chat_frame.h"

#include "core/base/error.h"
#include "core/tokenizer/chat/built_in_templates.h"

namespace lullwork {
namespace {

// Returns the text before each message and after the last, or nothing unless each message is written once, in order.
std::vector<std::string> texts_between(const Tokenizer& tokenizer, const std::vector<std::string>& roles) {
  Conversation messages;
  for (const std::string& role : roles) messages.push_back({role, formatted("Lullwork{}probe", messages.size())});
  std::string text;
  try {
    text = tokenizer.conversation_text(messages, !messages.back().is_answer());
  } catch (const Error&) {
    return {};
  }
  if (const std::optional<uint32_t> start = tokenizer.start_token())
    text.erase(0, tokenizer.decode({&*start, 1}).size());
  std::vector<std::string> between;
  for (const Message& message : messages) {
    const size_t found = text.find(message.content);
    if (found == std::string::npos || found != text.rfind(message.content)) return {};
    between.push_back(text.substr(0, found));
    text.erase(0, found + message.content.size());
  }
  between.push_back(text);
  return between;
}

}  // namespace

std::optional<ChatFrame> nearest_chat_frame(const Tokenizer& tokenizer) {
  const std::vector<std::string> plain = texts_between(tokenizer, {"user", "assistant", "user"});
  if (plain.empty()) return std::nullopt;
  // Where a template takes no system message, that goes in front of the first question.
  ChatFrame frame{plain[0], plain[0], "\n\n", plain[1], plain[2], plain[3]};
  if (const std::vector<std::string> first = texts_between(tokenizer, {"system", "user"}); !first.empty()) {
    frame.before_system = first[0];
    frame.system_to_user = first[1];
  }
  if (const std::vector<std::string> ended = texts_between(tokenizer, {"user", "assistant"}); !ended.empty())
    frame.after_last_answer = ended.back();
  return frame;
}

std::optional<ChatFrame> exact_chat_frame(const Tokenizer& tokenizer) {
  std::optional<ChatFrame> frame = nearest_chat_frame(tokenizer);
  if (!frame) return std::nullopt;
  const auto& [opening, before_system, system_to_user, to_answer, to_user, prompt, ending] = *frame;
  const std::vector<std::string> with_system = texts_between(tokenizer, {"system", "user", "assistant", "user"});
  const bool is_exact =
      texts_between(tokenizer, {"user"}) == std::vector{opening, prompt} &&
      texts_between(tokenizer, {"user", "assistant", "user", "assistant", "user"}) ==
          std::vector{opening, to_answer, to_user, to_answer, to_user, prompt} &&
      (with_system.empty() || with_system == std::vector{before_system, system_to_user, to_answer, to_user, prompt});
  return is_exact ? frame : std::nullopt;
}

bool has_chat_template(const Tokenizer& tokenizer) {
  const std::string source = tokenizer.chat_template_source();
  return !source.ends_with(chosen_chat_template("plain", true).source) &&
         !source.ends_with(chosen_chat_template("plain", false).source);
}

}  // namespace lullwork
