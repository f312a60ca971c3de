// Turns text and conversations into a model's tokens, and back. Copies of a tokenizer share their tables, and are
// thread-safe.
#pragma once

#include <memory>
#include <optional>

#include "core/base/files/files.h"
#include "core/base/hex_id.h"
#include "core/base/json.h"
#include "core/tensors/files/shard.h"
#include "core/tokenizer/chat/conversation.h"

namespace lullwork {

// Holds what other file formats, such as GGUF, need to describe a tokenizer.
struct TokenizerTables {
  struct Entry {
    // This is the token as tokenizer.json spells it.
    std::string spelling;
    bool added = false;
    bool special = false;
  };
  // The entries are indexed by id. An unused id has an empty spelling.
  std::vector<Entry> entries;
  // Each merge is written as "LEFT RIGHT". They are in order of priority, highest first.
  std::vector<std::string> merges;
  // This names how text is split before merging: "gpt-2", "smollm", "llama-bpe", "dbrx", "qwen2", "gpt-4o", "tekken",
  // "none" or "other". The names are those of llama.cpp.
  std::string pre_tokenizer;
  // True for a SentencePiece vocabulary, which spells characters, and has tokens such as <0x0A> for all other bytes.
  bool byte_fallback = false;
  bool adds_leading_space = false;
  std::optional<uint32_t> unknown = {};
};

class Tokenizer {
 public:
  // Returns the tokenizer in which a byte's id is its value, and which has no other tokens.
  static Tokenizer of_bytes();
  // Reads tokenizer.json and the files beside it. `chat_template` names one to use instead of the model's own.
  static Tokenizer from_folder(const Path& folder, std::string_view chat_template = "");
  // Writes the files that from_folder() and transformers read, with the chat template in use. The folder must exist.
  void save(const Path& folder) const;

  // Returns the vocabulary size, which is one above the highest id.
  int64_t size() const;
  // Returns the token that the model expects before every text, if there is one.
  std::optional<uint32_t> start_token() const;
  // Returns the token that ends a document, if there is one.
  std::optional<uint32_t> end_token() const;
  // Returns the token that ends an answer in a conversation, if there is one.
  std::optional<uint32_t> end_of_turn_token() const;
  // Returns what the model's own files say about generation, as generation_config.json does: its bos_token_id and
  // pad_token_id, and its sampling settings. Whatever the model does not state is absent.
  Json generation_settings() const;
  // Returns the tokens at which generation stops.
  std::vector<uint32_t> stop_tokens() const;

  // Adds no start or end token. Added tokens that occur in the text get their own ids.
  std::vector<uint32_t> encode(std::string_view text) const;
  // The result need not be valid UTF-8.
  std::string decode(std::span<const uint32_t> ids) const;

  // Encodes a whole document for training. Every token but the first is scored.
  std::vector<Token> document(std::string_view text) const;
  // Encodes a conversation for training. Only the answers and the tokens that end them are scored. If the model's chat
  // template cannot be used, this throws an error that says how to choose another. If only this conversation does not
  // suit it, the error is an UnsuitableConversation.
  std::vector<Token> conversation(const Conversation& messages) const;
  // Returns the text that conversation() or prompt() encodes.
  std::string conversation_text(const Conversation& messages, bool add_generation_prompt = false) const;
  // True if the chat template leaves out any reasoning that the conversation has.
  bool omits_reasoning(const Conversation& messages) const;
  // Returns the first special token that occurs in the text, or an empty string. In training data, such text is encoded
  // as ordinary characters.
  std::string special_token_in(std::string_view text) const;
  // These encode a prompt for generation: a text, which may be empty, or a conversation that awaits its answer. The
  // result is never empty.
  std::vector<uint32_t> prompt(std::string_view text) const;
  std::vector<uint32_t> prompt(const Conversation& messages) const;

  // Returns the Jinja source of the chat template in use.
  std::string chat_template_source() const;
  TokenizerTables tables() const;
  // The hash differs whenever any text or conversation could be encoded differently.
  Hash content_hash() const;

  struct Parts;

 private:
  explicit Tokenizer(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace lullwork
