// Remembers the rows on which earlier projects trained a model, and finds them again in new data.
#pragma once

#include <set>

#include "core/corpus/corpus_source.h"
#include "core/corpus/preparing/digests.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

// Only the earlier projects' shards are needed, so this works whatever their files, seed, context and version were.
class TrainedRows {
 public:
  TrainedRows(const CorpusSource& source, const std::stop_token& stop);

  bool empty() const { return row_lengths_.empty(); }
  int64_t longest_row() const { return empty() ? 0 : *row_lengths_.rbegin(); }
  // Returns how many tokens before a range of text trained_tokens() must see to judge the start of that range.
  int64_t lookback_tokens() const;

  // True if the conversation, or most of it, was trained on.
  bool has_conversation(std::span<const Token> tokens) const;
  // Returns true for each token of the text that was trained on. The text must end where its document does.
  std::vector<bool> trained_tokens(std::span<const Token> text) const;

 private:
  void add_fragment(std::span<const Token> fragment);

  // This holds the hashes of the fragments into which document boundaries divide the rows.
  DigestSet fragments_;
  std::set<int64_t> row_lengths_;
  // If the tokenizer has changed, conversations are also compared by their text. These two hold the text of each id in
  // the earlier and in the current tokenizer, and are otherwise empty.
  std::vector<std::string> earlier_token_texts_;
  std::vector<std::string> token_texts_;
  // These two differ if documents now end with another token than they did in the shards.
  std::optional<uint32_t> earlier_end_token_;
  std::optional<uint32_t> end_token_;
};

}  // namespace lullwork::preparing
