// The ways of writing a conversation that Lullwork knows, each with the Jinja that says the same to other programs.
#pragma once

#include "core/tokenizer/marked_text.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

enum class ChatStyle : uint8_t { unknown, plain, chatml, qwen3, llama3, llama3_dated };

// The text of a tokenizer's special tokens, each empty where it has none.
struct FramingTokens {
  // What the model wants before every text.
  std::string start;
  // What a template means by bos_token and eos_token.
  std::string bos;
  std::string eos;
};

struct ChatTemplate {
  ChatStyle style = ChatStyle::unknown;
  std::string source;
  // Comes before the first turn.
  std::string opening = {};
  // For a conversation that begins with no system message.
  std::string default_system = {};
  // Follows the header of the answer that a prompt awaits.
  std::string cue = {};
  // Ends an answer.
  std::string ending = {};
};

// Llama 3.1's own date, used for 3.2 too so that the same data always gives the same tokens.
constexpr std::string_view llama_date = "26 Jul 2024";
constexpr std::string_view empty_thought = "<think>\n\n</think>\n\n";

// What --chat-template takes.
std::vector<std::string> chat_template_names();
ChatTemplate named_chat_template(std::string_view name, const FramingTokens& tokens);

// Its style is unknown unless the source is certain to render as that style does.
ChatTemplate recognised_chat_template(const std::string& source, const FramingTokens& tokens);

// The Jinja of a template with another token wherever it spells the old one. A template is still recognised when the
// end token has replaced the one that ends its turns.
std::string with_token_replaced(std::string source, std::string_view old_token, std::string_view new_token);

// The tokens that mark turns. The last ends an answer.
std::vector<std::string> turn_markers(ChatStyle style);

MarkedText render(const ChatTemplate& chat, const Conversation& messages, bool awaits_answer);

// Whether render() leaves out any reasoning that the conversation has.
bool omits_reasoning(const ChatTemplate& chat, const Conversation& messages);

}  // namespace lullwork
