// Renders conversations with a model's own Jinja template, and says which parts of the text are scored.
#pragma once

#include <memory>

#include "core/tokenizer/chat/chat_variables.h"
#include "core/tokenizer/marked_text.h"

namespace lullwork {

// Holds the text of a tokenizer's special tokens. A field is empty if the tokenizer has no such token.
struct FramingTokens {
  // The model expects this token before every text.
  std::string start;
  // A template refers to these as bos_token, eos_token, unk_token and pad_token.
  std::string bos;
  std::string eos;
  std::string unknown = {};
  std::string padding = {};
  // These are the tokens at which the model's configuration stops generation.
  std::vector<std::string> stops = {};
  // These are all added tokens that are not just white space.
  std::vector<std::string> added = {};
};

class ChatTemplate {
 public:
  // A template that cannot be used throws only when it is asked to render, so that the model still trains on plain
  // text.
  ChatTemplate(std::string source, FramingTokens tokens);

  // The source writes the start token, even if the one that was given did not.
  const std::string& source() const { return source_; }
  // Returns the text that ends an answer, which is empty if the template has none or cannot be used.
  const std::string& end_of_turn() const { return end_of_turn_; }
  // Returns the added tokens with which the template delimits turns.
  const std::vector<std::string>& turn_tokens() const { return turn_tokens_; }

  // With `add_generation_prompt`, the text ends where the model is to answer, and nothing is scored. Throws
  // UnsuitableConversation if the template refuses the conversation, or leaves out its tool calls or their results.
  MarkedText render(const Conversation& messages, bool add_generation_prompt) const;
  // True if render() leaves out any reasoning that the conversation has.
  bool omits_reasoning(const Conversation& messages) const;

 private:
  // Renders the first `count` messages.
  jinja::TaggedText run(const Conversation& messages, size_t count, bool add_generation_prompt) const;
  jinja::TaggedText checked_run(const Conversation& messages, bool add_generation_prompt) const;
  // True if the template accepts the conversation, and writes something with this tag.
  bool writes(const Conversation& messages, jinja::Tag tag) const;
  void learn_turns();
  void learn_dialect();

  std::string source_;
  FramingTokens tokens_;
  std::shared_ptr<const jinja::Node> root_;
  // This says why the template cannot be used, and is empty if it can.
  std::string fault_;
  chat::Dialect dialect_;
  bool marks_generation_ = false;
  std::string end_of_turn_;
  std::vector<std::string> end_markers_;
  std::vector<std::string> turn_tokens_;
};

}  // namespace lullwork
