// Renders a conversation exactly as the Jinja template of each style would.
#include <algorithm>

#include "core/base/error.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat_template.h"
#include "core/tokenizer/jinja_digest.h"

namespace lullwork {
namespace {

bool is_answer(const Message& message) { return message.role == "assistant"; }

bool is_scored_answer(const Message& message) { return is_answer(message) && message.scored; }

TextOrigin content_origin(const Message& message) {
  return is_scored_answer(message) ? TextOrigin::scored_content : TextOrigin::content;
}

TextOrigin markup_origin(const Message& message) {
  return is_scored_answer(message) ? TextOrigin::scored_markup : TextOrigin::markup;
}

// Removes the same white space as Python's str.strip().
std::string_view python_strip(std::string_view text) {
  const auto is_space = [](char32_t code) { return is_white_space(code) || (code >= 0x1C && code <= 0x1F); };
  return without_trailing(without_leading(text, is_space), is_space);
}

std::string_view without_leading_lines(std::string_view text) {
  return without_leading(text, [](char32_t code) { return code == '\n'; });
}

std::string_view after_last(std::string_view text, std::string_view mark) {
  const size_t i = text.rfind(mark);
  return i == std::string_view::npos ? text : text.substr(i + mark.size());
}

void append_header(MarkedText& out, ChatStyle style, std::string_view role) {
  switch (style) {
    case ChatStyle::plain:
      // The space after the colon belongs to the content, because it is part of the first word's token.
      out.append(formatted("{}{}:", static_cast<char>(role[0] - 'a' + 'A'), role.substr(1)));
      break;
    case ChatStyle::chatml:
    case ChatStyle::qwen3:
      out.append(formatted("<|im_start|>{}\n", role));
      break;
    case ChatStyle::llama3:
    case ChatStyle::llama3_dated:
      out.append(formatted("<|start_header_id|>{}<|end_header_id|>\n\n", role));
      break;
    case ChatStyle::unknown:
      break;
  }
}

void append_body(MarkedText& out, const Message& message, std::string_view content, std::string_view end_of_turn) {
  out.append(content, content_origin(message));
  out.append(end_of_turn, markup_origin(message));
}

void render_plain(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, " " + message.content, is_answer(message) ? chat.end_of_turn : "\n");
  }
}

void render_chatml(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  if (!chat.default_system.empty() && messages.front().role != "system") {
    append_header(out, chat.style, "system");
    out.append(chat.default_system + chat.end_of_turn + "\n");
  }
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, message.content, chat.end_of_turn);
    out.append("\n");
  }
}

struct AnswerWithReasoning {
  std::string_view reasoning;
  std::string_view rest;
};

// The reasoning is either a field of the message or a <think> block at the start of its content.
AnswerWithReasoning split_reasoning(const Message& answer) {
  const std::string_view content = answer.content;
  if (!answer.reasoning.empty()) return {trimmed(answer.reasoning, "\n"), content};
  const size_t close = content.find("</think>");
  if (close == std::string_view::npos) return {"", content};
  return {trimmed(after_last(content.substr(0, close), "<think>"), "\n"),
          without_leading_lines(after_last(content, "</think>"))};
}

// Appends the answer's reasoning if the template shows it, and returns the rest of the answer.
std::string_view append_reasoning(MarkedText& out, const Message& answer, bool after_last_question, bool last) {
  const auto [reasoning, rest] = split_reasoning(answer);
  const bool shown = after_last_question && (last || !reasoning.empty());
  if (shown && reasoning.empty()) {
    out.append(empty_reasoning);
  } else if (shown) {
    out.append("<think>\n", markup_origin(answer));
    out.append(reasoning, content_origin(answer));
    out.append("\n</think>\n\n", markup_origin(answer));
  }
  return shown ? without_leading_lines(rest) : rest;
}

// Returns the index of the user's last question, or the number of messages if there is none.
size_t find_last_question(const Conversation& messages) {
  size_t last_question = messages.size();
  for (size_t i = 0; i < messages.size(); ++i) {
    const std::string& content = messages[i].content;
    const bool from_tool = content.starts_with("<tool_response>") && content.ends_with("</tool_response>");
    if (messages[i].role == "user" && !from_tool) last_question = i;
  }
  return last_question;
}

// Qwen3 uses ChatML, but only the answers after the last question keep their reasoning, and a final answer always has a
// <think> block.
void render_qwen3(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  const size_t last_question = find_last_question(messages);
  for (size_t i = 0; i < messages.size(); ++i) {
    const Message& message = messages[i];
    append_header(out, chat.style, message.role);
    std::string_view content = message.content;
    if (is_answer(message)) content = append_reasoning(out, message, i > last_question, i + 1 == messages.size());
    append_body(out, message, content, chat.end_of_turn);
    out.append("\n");
  }
}

void render_llama3(MarkedText& out, const ChatTemplate& chat, std::span<const Message> messages) {
  if (chat.style == ChatStyle::llama3_dated) {
    append_header(out, chat.style, "system");
    out.append(formatted("Cutting Knowledge Date: December 2023\nToday Date: {}\n\n", llama_date));
    if (messages.front().role == "system") {
      out.append(python_strip(messages.front().content), TextOrigin::content);
      messages = messages.subspan(1);
    }
    out.append(chat.end_of_turn);
  }
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, python_strip(message.content), chat.end_of_turn);
  }
}

void render_turns(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  switch (chat.style) {
    case ChatStyle::plain:
      return render_plain(out, chat, messages);
    case ChatStyle::chatml:
      return render_chatml(out, chat, messages);
    case ChatStyle::qwen3:
      return render_qwen3(out, chat, messages);
    case ChatStyle::llama3:
    case ChatStyle::llama3_dated:
      return render_llama3(out, chat, messages);
    case ChatStyle::unknown:
      return;
  }
}

}  // namespace

MarkedText render_chat(const ChatTemplate& chat, const Conversation& messages, bool add_generation_prompt) {
  if (chat.style == ChatStyle::unknown) {
    fail("Lullwork does not know this model's chat template (digest {}). Choose one with --chat-template NAME: {}.",
         digest_of_jinja(chat.source).hash, joined(chat_template_names(), ", "));
  }
  if (messages.empty()) fail("A conversation needs at least one message.");
  for (const Message& message : messages) {
    if (message.role != "system" && message.role != "user" && !is_answer(message)) {
      fail("A message's role is \"{}\", and must be system, user or assistant.", printable(message.role));
    }
  }
  MarkedText out;
  out.append(chat.prefix);
  render_turns(out, chat, messages);
  if (add_generation_prompt) {
    append_header(out, chat.style, "assistant");
    out.append(chat.answer_prefix);
  }
  return out;
}

bool omits_reasoning(const ChatTemplate& chat, const Conversation& messages) {
  const bool shows_reasoning = chat.style == ChatStyle::qwen3;
  const size_t omitted_before = shows_reasoning ? find_last_question(messages) : messages.size();
  return std::ranges::any_of(std::span(messages).first(omitted_before), [&](const Message& message) {
    return is_answer(message) && !(shows_reasoning ? split_reasoning(message).reasoning : message.reasoning).empty();
  });
}

}  // namespace lullwork
