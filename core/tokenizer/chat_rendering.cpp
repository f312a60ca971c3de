// Writes a conversation as each style's Jinja would.
#include <algorithm>

#include "core/base/error.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat_template.h"
#include "core/tokenizer/jinja_digest.h"

namespace lullwork {
namespace {

bool is_answer(const Message& message) { return message.role == "assistant"; }

bool is_learnt(const Message& message) { return is_answer(message) && message.scored; }

Origin content_origin(const Message& message) { return is_learnt(message) ? Origin::scored_content : Origin::content; }

Origin markup_origin(const Message& message) { return is_learnt(message) ? Origin::scored_markup : Origin::markup; }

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
  out.append(content, content_origin(message));
  out.append(ending, markup_origin(message));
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

struct ThoughtfulAnswer {
  std::string_view thought;
  std::string_view rest;
};

// The thought is a field of its own, or else a block at the start of the content.
ThoughtfulAnswer split_thought(const Message& answer) {
  const std::string_view content = answer.content;
  if (!answer.reasoning.empty()) return {trimmed(answer.reasoning, "\n"), content};
  const size_t close = content.find("</think>");
  if (close == std::string_view::npos) return {"", content};
  return {trimmed(after_last(content.substr(0, close), "<think>"), "\n"),
          without_leading_lines(after_last(content, "</think>"))};
}

// Appends the answer's thought if that is shown, and gives the rest of the answer.
std::string_view append_thought(MarkedText& out, const Message& answer, bool after_last_question, bool last) {
  const auto [thought, rest] = split_thought(answer);
  const bool shown = after_last_question && (last || !thought.empty());
  if (shown && thought.empty()) {
    out.append(empty_thought);
  } else if (shown) {
    out.append("<think>\n", markup_origin(answer));
    out.append(thought, content_origin(answer));
    out.append("\n</think>\n\n", markup_origin(answer));
  }
  return shown ? without_leading_lines(rest) : rest;
}

// The number of messages, if there is no question.
size_t find_last_question(const Conversation& messages) {
  size_t last_question = messages.size();
  for (size_t at = 0; at < messages.size(); ++at) {
    const std::string& content = messages[at].content;
    const bool from_tool = content.starts_with("<tool_response>") && content.ends_with("</tool_response>");
    if (messages[at].role == "user" && !from_tool) last_question = at;
  }
  return last_question;
}

// ChatML in which only the answers after the last question keep their thoughts, and a final answer always has one.
void render_qwen3(MarkedText& out, const ChatTemplate& chat, const Conversation& messages) {
  const size_t last_question = find_last_question(messages);
  for (size_t at = 0; at < messages.size(); ++at) {
    const Message& message = messages[at];
    append_header(out, chat.style, message.role);
    std::string_view content = message.content;
    if (is_answer(message)) content = append_thought(out, message, at > last_question, at + 1 == messages.size());
    append_body(out, message, content, chat.ending);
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

bool omits_reasoning(const ChatTemplate& chat, const Conversation& messages) {
  const bool thinks = chat.style == ChatStyle::qwen3;
  const size_t omitted_before = thinks ? find_last_question(messages) : messages.size();
  return std::ranges::any_of(std::span(messages).first(omitted_before), [&](const Message& message) {
    return is_answer(message) && !(thinks ? split_thought(message).thought : message.reasoning).empty();
  });
}

}  // namespace lullwork
