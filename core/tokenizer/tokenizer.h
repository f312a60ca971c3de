// Turns text and conversations into a model's tokens, and back. Copies share their tables, and any thread may use one.
#pragma once

#include <memory>
#include <optional>

#include "core/base/files/files.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

struct Message {
  // "system", "user" or "assistant".
  std::string role;
  std::string content;
  // What the assistant thought before it answered. Only some chat templates have a place for it.
  std::string reasoning = {};
  // False for an answer that the model reads as context and does not learn to write.
  bool scored = true;

  bool operator==(const Message&) const = default;
};
using Conversation = std::vector<Message>;

// What other formats need to describe a tokenizer.
struct TokenizerTables {
  struct Entry {
    // As tokenizer.json spells it.
    std::string spelling;
    bool added = false;
    bool special = false;
  };
  // By id. An id that nothing has is spelt "".
  std::vector<Entry> entries;
  // "LEFT RIGHT", best first.
  std::vector<std::string> merges;
  // How text is split before merging: "gpt-2", "smollm", "llama-bpe", "qwen2", "none" or "other".
  std::string splitting;
};

class Tokenizer {
 public:
  // A byte's id is its value, and there are no other tokens.
  static Tokenizer of_bytes();
  // Reads tokenizer.json and the files beside it. `chat_template` names one to use instead of the model's own.
  static Tokenizer from_folder(const Path& folder, std::string_view chat_template = "");
  // Writes what from_folder() and transformers read back, with the chat template in use, into a folder that exists.
  void save(const Path& folder) const;

  // One above the highest id.
  int64_t size() const;
  // The token that the model wants before every text, if it wants one.
  std::optional<uint32_t> start_token() const;
  // Ends a document.
  std::optional<uint32_t> end_token() const;
  // Each of them ends what the model writes.
  std::vector<uint32_t> stop_tokens() const;

  // Adds no token of its own, and finds the added tokens that the text spells.
  std::vector<uint32_t> encode(std::string_view text) const;
  // Bytes, which need not be valid UTF-8.
  std::string decode(std::span<const uint32_t> ids) const;

  // A whole document to train on. All but its first token are scored.
  std::vector<Token> document(std::string_view text) const;
  // Likewise, but only the answers and the tokens that end them are scored.
  // Refuses, with the way to choose one, if the model's chat template is unknown.
  std::vector<Token> conversation(const Conversation& messages) const;
  // Whether the chat template leaves out any reasoning that the conversation has.
  bool omits_reasoning(const Conversation& messages) const;
  // The first special token that the text spells, or nothing. Training data gets ordinary tokens for its letters.
  std::string special_token_in(std::string_view text) const;
  // What the model continues: a text, which may be empty, or a conversation that awaits its answer. Never empty.
  std::vector<uint32_t> prompt(std::string_view text) const;
  std::vector<uint32_t> prompt(const Conversation& messages) const;

  // The template in use, as Jinja.
  std::string chat_template_source() const;
  TokenizerTables tables() const;
  // Differs whenever the tokens of any text or conversation could.
  std::string fingerprint() const;

  struct Parts;

 private:
  explicit Tokenizer(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace lullwork
