// Declares the chat templates that Lullwork can render. Each keeps its Jinja source, so that other programs render the
// same text.
#pragma once

#include "core/tokenizer/marked_text.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

enum class ChatStyle : uint8_t { unknown, plain, chatml, qwen3, llama3, llama3_dated };

// Holds the text of a tokenizer's special tokens. A field is empty if the tokenizer has no such token.
struct FramingTokens {
  // The model expects this token before every text.
  std::string start;
  // A template refers to these as bos_token and eos_token.
  std::string bos;
  std::string eos;
};

struct ChatTemplate {
  ChatStyle style = ChatStyle::unknown;
  std::string source;
  // This text comes before the first turn.
  std::string prefix = {};
  // This system prompt is used when the conversation has none.
  std::string default_system = {};
  // In a generation prompt, this text follows the assistant's header.
  std::string answer_prefix = {};
  // This text ends an answer.
  std::string end_of_turn = {};
};

// This is the date in Llama 3.1's template. Llama 3.2 gets it too, so that the same data always gives the same tokens.
constexpr std::string_view llama_date = "26 Jul 2024";
constexpr std::string_view empty_reasoning = "<think>\n\n</think>\n\n";

// Returns the names that --chat-template accepts.
std::vector<std::string> chat_template_names();
ChatTemplate named_chat_template(std::string_view name, const FramingTokens& tokens);

// The result's style is `unknown` unless the source is certain to render as that style does. A template is still
// recognised when the end-of-text token has replaced its usual end-of-turn token.
ChatTemplate recognised_chat_template(const std::string& source, const FramingTokens& tokens);

// Returns the special tokens that delimit turns. The last of them ends an answer.
std::vector<std::string> turn_markers(ChatStyle style);

// With `add_generation_prompt`, the text ends with the header of the answer that the model is to write.
MarkedText render_chat(const ChatTemplate& chat, const Conversation& messages, bool add_generation_prompt);

// True if render_chat() leaves out any reasoning that the conversation has.
bool omits_reasoning(const ChatTemplate& chat, const Conversation& messages);

}  // namespace lullwork
