// Decides which of the stored tokens are trained on and which are held out.
#pragma once

#include "core/corpus/preparing/trained_rows.h"

namespace lullwork::preparing {

struct Portion {
  // These are read as one run of tokens.
  std::vector<Extent> text;
  // One for each.
  std::vector<Extent> conversations;
  int64_t text_tokens = 0;
  int64_t conversation_tokens = 0;

  int64_t tokens() const { return text_tokens + conversation_tokens; }
  void add(const Extent& extent, bool conversation);
};

struct Portions {
  Portion training;
  Portion held_out;
  // The tokens that would have been held out, if the model had not been trained on them before.
  int64_t trained_before = 0;
};

// One file. Its pieces follow those of the file before it in the store.
struct SplitSource {
  int64_t pieces = 0;
  // False if the owner or its data set has already said what is held out.
  bool sampled = true;
};

// Holds out the records that are marked so, and a tenth of each sampled source, up to about a million tokens in all.
// A record's own content decides, so that a later project with more or other files holds out the same part of it.
Portions split_corpus(const TokenStore& store, const std::vector<SplitSource>& sources, const TrainedRows& trained);

}  // namespace lullwork::preparing
