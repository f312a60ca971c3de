// The whole way from text to ids: added tokens, normalising, words and merges.
#pragma once

#include <span>

#include "core/tensors/files/shard.h"
#include "core/tokenizer/added_token_finder.h"
#include "core/tokenizer/marked_text.h"
#include "core/tokenizer/merger.h"

namespace lullwork {

class Encoder {
 public:
  // `reserved` are the added tokens that only a template's own text may spell.
  Encoder(const TokenizerDefinition& definition, std::vector<uint32_t> reserved);

  // The whole text has the one origin.
  void append(std::string_view text, Origin origin, std::vector<uint32_t>& ids) const;
  // A token is scored if its last byte is.
  std::vector<Token> encode(const MarkedText& text) const;

  // The first reserved token that the text spells, or nothing.
  std::string reserved_token_in(std::string_view text) const;

  // Empty for an id that no token has.
  std::string_view bytes_of(uint32_t id) const { return id < bytes_.size() ? bytes_[id] : std::string_view(); }
  int64_t size() const { return std::ssize(bytes_); }
  std::string splitting() const { return splitter_.name(); }

 private:
  struct Stretch;
  struct Output;

  // Appends the tokens that the finder finds, and hands the text between them to `next`.
  using Stage = void (Encoder::*)(const Stretch&, Output&) const;
  void find_added(const AddedTokenFinder& finder, Stage next, const Stretch& stretch, Output& output) const;
  void normalise(const Stretch& stretch, Output& output) const;
  void merge_words(const Stretch& stretch, Output& output) const;

  AddedTokenFinder raw_tokens_;
  bool composes_;
  AddedTokenFinder normalised_tokens_;
  WordSplitter splitter_;
  Merger merger_;
  // Sorted.
  std::vector<uint32_t> reserved_;
  // By id.
  std::vector<std::string> bytes_;
};

}  // namespace lullwork
