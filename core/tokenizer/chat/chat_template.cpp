#include "core/tokenizer/chat/chat_template.h"

#include <algorithm>
#include <set>

#include "core/tokenizer/chat/answer_spans.h"
#include "core/tokenizer/chat/built_in_templates.h"

namespace lullwork {
namespace {

using chat::Part;
using chat::tag_of;

std::set<jinja::Tag> tags_in(const jinja::TaggedText& text) {
  std::set<jinja::Tag> tags;
  for (const auto& run : text.runs()) tags.insert(run.tag & ~jinja::generation_bit);
  return tags;
}

// Returns what follows the last byte with this tag.
std::string_view text_after(const jinja::TaggedText& text, jinja::Tag tag) {
  size_t end = text.size();
  for (const auto& run : text.runs()) {
    if ((run.tag & ~jinja::generation_bit) == tag) end = run.end;
  }
  return std::string_view(text.bytes()).substr(end);
}

// Returns the token that occurs first in the text, or an empty string.
std::string first_token_in(std::string_view text, const std::vector<std::string>& tokens) {
  std::pair<size_t, int64_t> best = {std::string_view::npos, 0};
  for (const std::string& token : tokens) best = std::min(best, {text.find(token), -std::ssize(token)});
  return best.first == std::string_view::npos ? "" : std::string(text.substr(best.first, -best.second));
}

Conversation sample_tool_use() {
  Conversation messages = {
      {"user", "Q"}, {.role = "assistant", .tool_calls = {{"f", R"({"key": "value"})", "c1"}}}, {"tool", "R"}};
  messages.tools =
      R"([{"type": "function", "function": {"name": "f", "description": "D", "parameters": {"type": "object",)"
      R"("properties": {"key": {"type": "string", "description": "D"}}, "required": ["key"]}}}])";
  return messages;
}

void require_known_roles(const Conversation& messages) {
  if (messages.empty()) fail("A conversation needs at least one message.");
  for (const Message& message : messages) {
    if (message.role != "system" && message.role != "user" && message.role != "tool" && !message.is_answer())
      fail("A message's role is \"{}\", and must be system, user, assistant or tool.", printable(message.role));
  }
}

void require_tools_written(const jinja::TaggedText& text, const Conversation& messages) {
  const std::set<jinja::Tag> tags = tags_in(text);
  for (size_t i = 0; i < messages.size(); ++i) {
    const Message& message = messages[i];
    const bool lacks_call = !message.tool_calls.empty() && !tags.contains(tag_of(i, Part::label));
    const bool lacks_result =
        message.role == "tool" && !message.content.empty() && !tags.contains(tag_of(i, Part::content));
    if (lacks_call || lacks_result)
      fail<UnsuitableConversation>("it has no place for {}, which --chat-template chatml has",
                                   lacks_call ? "tool calls" : "a tool's result");
  }
}

}  // namespace

ChatTemplate::ChatTemplate(std::string source, FramingTokens tokens)
    : source_(std::move(source)), tokens_(std::move(tokens)) {
  try {
    root_ = std::make_shared<const jinja::Node>(jinja::parse_template(source_));
    if (!run({{"user", "Q"}}, 1, true).bytes().starts_with(tokens_.start)) {
      source_.insert(0, "{{ bos_token }}");
      root_ = std::make_shared<const jinja::Node>(jinja::parse_template(source_));
    }
    learn_turns();
    learn_dialect();
  } catch (const jinja::TemplateError& error) {
    fault_ = error.what();
  }
}

void ChatTemplate::learn_turns() {
  const Conversation messages = {{"user", "Q"}, {"assistant", "A"}, {"user", "Q"}};
  const jinja::Tag answer = tag_of(1, Part::content);
  const jinja::TaggedText closed = run(messages, 2, false);
  const jinja::TaggedText continued = run(messages, 3, false);
  if (!tags_in(closed).contains(tag_of(0, Part::content)) || !tags_in(closed).contains(answer))
    fail<jinja::TemplateError>("It leaves out the text of a question or of its answer.");
  marks_generation_ =
      std::ranges::any_of(closed.runs(), [](const auto& run) { return (run.tag & jinja::generation_bit) != 0; });

  // Some templates end the last answer with another token than the earlier ones, or with none.
  const std::string_view last = text_after(closed, answer);
  const std::string_view earlier = text_after(continued, answer);
  end_markers_ = {first_token_in(last, tokens_.added), first_token_in(earlier, tokens_.added)};
  std::erase(end_markers_, "");
  if (end_markers_.empty()) end_markers_.emplace_back(last.begin(), std::ranges::mismatch(last, earlier).in1);
  end_of_turn_ = end_markers_.front();
  end_markers_.insert(end_markers_.end(), tokens_.stops.begin(), tokens_.stops.end());
  std::erase(end_markers_, "");
  // Answers may hold their reasoning between tags, so those do not count.
  std::ranges::copy_if(tokens_.added, std::back_inserter(turn_tokens_), [&](const std::string& token) {
    return token.size() > 2 && token.find("think") == std::string::npos &&
           continued.bytes().find(token) != std::string::npos;
  });
}

void ChatTemplate::learn_dialect() {
  const Conversation reasoned = {{"user", "Q"}, {"assistant", "A", "R"}};
  dialect_.inlines_reasoning =
      !writes(reasoned, tag_of(1, Part::reasoning)) && source_.find("</think>") != std::string::npos;
  for (const bool nine_characters : {false, true}) {
    for (const bool as_text : {false, true}) {
      dialect_.wants_nine_character_ids = nine_characters;
      dialect_.wants_arguments_as_text = as_text;
      if (writes(sample_tool_use(), tag_of(1, Part::arguments))) return;
    }
  }
  dialect_ = {dialect_.inlines_reasoning};
}

bool ChatTemplate::writes(const Conversation& messages, jinja::Tag tag) const {
  try {
    return tags_in(run(messages, messages.size(), false)).contains(tag);
  } catch (const jinja::TemplateError&) {
    return false;
  }
}

jinja::TaggedText ChatTemplate::run(const Conversation& messages, size_t count, bool add_generation_prompt) const {
  // These come first, so that a conversation's own variables cannot replace them.
  jinja::Variables variables = {{"add_generation_prompt", add_generation_prompt}};
  for (const auto& [name, token] : {std::pair("bos_token", &tokens_.bos), std::pair("eos_token", &tokens_.eos),
                                    std::pair("unk_token", &tokens_.unknown), std::pair("pad_token", &tokens_.padding)})
    variables.emplace_back(name, token->empty() ? jinja::Undefined{name} : jinja::text_value(*token));
  std::ranges::move(chat::variables_of(messages, count, dialect_), std::back_inserter(variables));
  size_t bytes = 0;
  messages.for_each_text([&](const std::string& text) { bytes += text.size(); });
  return jinja::render(*root_, variables, bytes);
}

jinja::TaggedText ChatTemplate::checked_run(const Conversation& messages, bool add_generation_prompt) const {
  if (!fault_.empty()) {
    fail("Lullwork cannot use this model's chat template. {} Choose another with --chat-template NAME: {}, or a file.",
         fault_, joined(chat_template_names(), ", "));
  }
  require_known_roles(messages);
  try {
    return run(messages, messages.size(), add_generation_prompt);
  } catch (const jinja::TemplateError& error) {
    throw UnsuitableConversation(error.what());
  }
}

MarkedText ChatTemplate::render(const Conversation& messages, bool add_generation_prompt) const {
  const jinja::TaggedText text = checked_run(messages, add_generation_prompt);
  require_tools_written(text, messages);
  MarkedText marked{text.bytes()};
  for (const auto& [end, tag] : text.runs())
    marked.origins.resize(end, chat::is_markup(tag) ? TextOrigin::markup : TextOrigin::content);
  if (add_generation_prompt) return marked;

  const auto markup_after_prompt = [&](size_t message) {
    try {
      return std::string(chat::trailing_markup(run(messages, message, true)));
    } catch (const jinja::TemplateError& error) {
      throw UnsuitableConversation(error.what());
    }
  };
  for (const auto& [start, end] : marks_generation_
                                      ? chat::generation_spans(text, messages)
                                      : chat::inferred_spans(text, messages, end_markers_, markup_after_prompt)) {
    for (size_t i = start; i < end; ++i) marked.origins[i] = as_scored(marked.origins[i]);
  }
  return marked;
}

bool ChatTemplate::omits_reasoning(const Conversation& messages) const {
  std::set<jinja::Tag> wanted;
  for (size_t i = 0; i < messages.size(); ++i) {
    if (!chat::reasoning_of(messages[i]).empty()) wanted.insert(tag_of(i, Part::reasoning));
  }
  return !wanted.empty() && !std::ranges::includes(tags_in(checked_run(messages, false)), wanted);
}

}  // namespace lullwork
