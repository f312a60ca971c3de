// Divides the training data into the passages that are clustered: conversations, short documents, and parts of long
// ones.
#pragma once

#include "core/corpus/preparing/split.h"

namespace lullwork::clustering {

struct Passage {
  preparing::TokenRange range;
  bool conversation = false;
};

using Ids = std::vector<uint32_t>;

// A document with more than `longest` tokens is cut into parts of equal length.
std::vector<Passage> passages_of(const preparing::TokenStore& store, const preparing::TokenSubset& subset,
                                 int64_t longest);

// Returns at most `max_tokens` ids from the start of each passage.
std::vector<Ids> prefixes_of(const preparing::TokenStore& store, std::span<const Passage> passages, int64_t max_tokens);

// Turns passages back into a subset, in which adjacent passages of text are joined again.
preparing::TokenSubset subset_of(std::vector<Passage> passages);

}  // namespace lullwork::clustering
