// Turns text into ids: finds the added tokens, normalizes the rest, splits it into words and applies the merges.
#pragma once

#include <span>

#include "core/tensors/files/shard.h"
#include "core/tokenizer/added_token_finder.h"
#include "core/tokenizer/bpe_merger.h"
#include "core/tokenizer/marked_text.h"

namespace lullwork {

class TokenEncoder {
 public:
  // `reserved` lists the added tokens that only a template's markup may produce, and content may not.
  TokenEncoder(const TokenizerDefinition& definition, std::vector<uint32_t> reserved);

  // Appends the ids of a text in which every byte has the same origin.
  void append(std::string_view text, TextOrigin origin, std::vector<uint32_t>& ids) const;
  // A token is scored if any of its bytes is.
  std::vector<Token> encode(const MarkedText& text) const;

  // Returns the first reserved token that occurs in the text, or an empty string.
  std::string reserved_token_in(std::string_view text) const;

  // The result is empty for an unused id.
  std::string_view bytes_of(uint32_t id) const { return id < bytes_.size() ? bytes_[id] : std::string_view(); }
  int64_t size() const { return std::ssize(bytes_); }
  std::string pre_tokenizer_name() const { return pre_tokenizer_.name(); }

 private:
  struct Segment;
  struct Output;

  // find_added() appends the added tokens that it finds, and passes the text between them to the next stage.
  using Stage = void (TokenEncoder::*)(const Segment&, Output&) const;
  void find_added(const AddedTokenFinder& finder, Stage next, const Segment& segment, Output& output) const;
  void normalize(const Segment& segment, Output& output) const;
  void merge_words(const Segment& segment, Output& output) const;
  // Replaces each space by SentencePiece's mark, adds any prefix, and calls `then` with the result.
  void mark_spaces(const Segment& segment, const std::function<void(const Segment&)>& then) const;
  void merge_marked_words(const Segment& segment, Output& output) const;
  // `end` is the offset in the segment at which the word ends.
  void merge_word(const Segment& segment, std::string_view word, size_t end, Output& output) const;

  AddedTokenFinder raw_tokens_;
  bool uses_nfc_;
  // This is set for a vocabulary with byte fallback.
  std::optional<SpaceMarking> spaces_;
  // No merge joins a space mark to any byte but these before it, so elsewhere the text can be cut into words.
  std::array<bool, 256> joins_next_mark_{};
  AddedTokenFinder normalized_tokens_;
  PreTokenizer pre_tokenizer_;
  BpeMerger merger_;
  // These ids are sorted for binary search.
  std::vector<uint32_t> reserved_;
  // This holds the bytes of each token, indexed by id.
  std::vector<std::string> bytes_;
  // This holds how many bytes of the normalized text each token covers.
  std::vector<uint32_t> widths_;
};

}  // namespace lullwork
