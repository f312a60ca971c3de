// Decides which of the stored tokens are trained on and which are held out.
#pragma once

#include <map>

#include "core/corpus/preparing/trained_rows.h"

namespace lullwork::preparing {

struct TokenSubset {
  // These ranges are read as one sequence of tokens.
  std::vector<TokenRange> text;
  // Each range is one conversation.
  std::vector<TokenRange> conversations;
  int64_t text_tokens = 0;
  int64_t conversation_tokens = 0;

  int64_t tokens() const { return text_tokens + conversation_tokens; }
  void add(const TokenRange& range, bool conversation);
};

// Holds what came from one of the paths that the owner gave.
struct PathSubsets {
  TokenSubset training;
  TokenSubset held_out;
};

struct SplitSubsets {
  TokenSubset training;
  TokenSubset held_out;
  // This counts the tokens that would have been held out if the model had not been trained on them before.
  int64_t trained_before = 0;
  // The key is the path's index.
  std::map<size_t, PathSubsets> by_path = {};
};

// Describes one file. Its chunks follow those of the previous file in the store.
struct SplitSource {
  int64_t chunks = 0;
  // False if the owner or the file's data set has already said what is held out.
  bool sampled = true;
  // If this is set, the file's tokens are also listed under this key of `by_path`.
  std::optional<size_t> path = {};
};

// Holds out the records that are marked for it, and a tenth of each sampled source, up to about a million tokens in
// all. A record's own content decides, so a later project with more or other files holds out the same part of the
// record.
SplitSubsets split_corpus(const TokenStore& store, const std::vector<SplitSource>& sources, const TrainedRows& trained);

}  // namespace lullwork::preparing
