// Remembers the rows on which earlier projects trained a model, and finds them again in new data.
#pragma once

#include <set>

#include "core/corpus/prepare.h"
#include "core/corpus/preparing/digests.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

// It needs nothing but those projects' shards, so it works whatever their files, seed, context and version were.
class TrainedRows {
 public:
  TrainedRows(const CorpusSource& source, const std::stop_token& stop);

  bool empty() const { return row_lengths_.empty(); }
  int64_t longest_row() const { return empty() ? 0 : *row_lengths_.rbegin(); }
  // How many tokens before a stretch of text trained_tokens() must see, to judge the stretch's start.
  int64_t lead_in() const;

  bool has_conversation(std::span<const Token> tokens) const;
  // True for each token of the text that was trained on. The text ends where its document does.
  std::vector<bool> trained_tokens(std::span<const Token> text) const;

 private:
  void add_fragment(std::span<const Token> fragment);

  // The hashes of the parts into which documents divide the rows.
  DigestSet fragments_;
  std::set<int64_t> row_lengths_;
  // Where the tokenizer has changed, conversations are also compared by their spelling. Otherwise these two are empty.
  std::vector<std::string> earlier_spellings_;
  std::vector<std::string> spellings_;
};

}  // namespace lullwork::preparing
