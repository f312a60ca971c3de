// Writes a conversation as each style's Jinja would.
#include "core/base/error.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat_template.h"
#include "core/tokenizer/jinja_digest.h"

namespace lullwork {
namespace {

bool is_answer(const Message& message) { return message.role == "assistant"; }

// As Python's strip() does.
std::string_view stripped(std::string_view text) {
  const auto is_space = [](char32_t code) { return is_white_space(code) || (code >= 0x1C && code <= 0x1F); };
  return without_trailing(without_leading(text, is_space), is_space);
}

std::string_view without_leading_lines(std::string_view text) {
  return without_leading(text, [](char32_t code) { return code == '\n'; });
}

std::string_view after_last(std::string_view text, std::string_view mark) {
  const size_t at = text.rfind(mark);
  return at == std::string_view::npos ? text : text.substr(at + mark.size());
}

void append_header(MarkedText& out, ChatStyle style, std::string_view role) {
  if (style == ChatStyle::plain) {
    // The space goes with the content, as it does in the first word's token.
    out.append(formatted("{}{}:", static_cast<char>(role[0] - 'a' + 'A'), role.substr(1)));
  } else if (style == ChatStyle::chatml || style == ChatStyle::qwen3) {
    out.append(formatted("<|im_start|>{}\n", role));
  } else {
    out.append(formatted("<|start_header_id|>{}<|end_header_id|>\n\n", role));
  }
}

void append_body(MarkedText& out, const Message& message, std::string_view content, std::string_view ending) {
  out.append(content, is_answer(message) ? Origin::scored_content : Origin::content);
  out.append(ending, is_answer(message) ? Origin::scored_markup : Origin::markup);
}

void render_plain(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, " " + message.content, is_answer(message) ? chat.ending : "\n");
  }
}

void render_chatml(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  if (!chat.default_system.empty() && messages.front().role != "system") {
    append_header(out, chat.style, "system");
    out.append(chat.default_system + chat.ending + "\n");
  }
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, message.content, chat.ending);
    out.append("\n");
  }
}

// Appends the answer's thought if that is shown, and gives the rest of the answer.
std::string_view append_thought(MarkedText& out, std::string_view answer, bool after_last_question, bool last) {
  const size_t close = answer.find("</think>");
  const bool thinks = close != std::string_view::npos;
  const std::string_view thought = thinks ? trimmed(after_last(answer.substr(0, close), "<think>"), "\n") : "";
  const bool shown = after_last_question && (last || !thought.empty());
  if (shown && thought.empty()) {
    out.append(empty_thought);
  } else if (shown) {
    out.append("<think>\n", Origin::scored_markup);
    out.append(thought, Origin::scored_content);
    out.append("\n</think>\n\n", Origin::scored_markup);
  }
  return shown || thinks ? without_leading_lines(after_last(answer, "</think>")) : answer;
}

// ChatML in which only the answers after the last question keep their thoughts, and a final answer always has one.
void render_qwen3(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  size_t last_question = messages.size();
  for (size_t at = 0; at < messages.size(); ++at) {
    const std::string& content = messages[at].content;
    const bool from_tool = content.starts_with("<tool_response>") && content.ends_with("</tool_response>");
    if (messages[at].role == "user" && !from_tool) last_question = at;
  }
  for (size_t at = 0; at < messages.size(); ++at) {
    append_header(out, chat.style, messages[at].role);
    std::string_view content = messages[at].content;
    if (is_answer(messages[at])) content = append_thought(out, content, at > last_question, at + 1 == messages.size());
    append_body(out, messages[at], content, chat.ending);
    out.append("\n");
  }
}

void render_llama3(MarkedText& out, const ChatTemplate& chat, std::span<const Message> messages) {
  if (chat.style == ChatStyle::llama3_dated) {
    append_header(out, chat.style, "system");
    out.append(formatted("Cutting Knowledge Date: December 2023\nToday Date: {}\n\n", llama_date));
    if (messages.front().role == "system") {
      out.append(stripped(messages.front().content), Origin::content);
      messages = messages.subspan(1);
    }
    out.append(chat.ending);
  }
  for (const Message& message : messages) {
    append_header(out, chat.style, message.role);
    append_body(out, message, stripped(message.content), chat.ending);
  }
}

}  // namespace

MarkedText render(const ChatTemplate& chat, const Conversation& messages, bool awaits_answer) {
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
  out.append(chat.opening);
  if (chat.style == ChatStyle::plain) {
    render_plain(out, chat, messages);
  } else if (chat.style == ChatStyle::chatml) {
    render_chatml(out, chat, messages);
  } else if (chat.style == ChatStyle::qwen3) {
    render_qwen3(out, chat, messages);
  } else {
    render_llama3(out, chat, messages);
  }
  if (awaits_answer) {
    append_header(out, chat.style, "assistant");
    out.append(chat.cue);
  }
  return out;
}

}  // namespace lullwork
