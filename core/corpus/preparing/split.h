// Decides which of the stored tokens are trained on and which are held out.
#pragma once

#include "core/corpus/preparing/token_store.h"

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
};

// Holds out what came from held-out files.
Portions split_by_file(const TokenStore& store);

// Holds out about a tenth, and at most a million tokens: whole records, chosen by their digests, or else the end of
// the text, where it is mostly a few long documents.
Portions split_off_a_tenth(const TokenStore& store);

}  // namespace lullwork::preparing
