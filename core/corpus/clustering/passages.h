// What is clustered: conversations, short documents, and the pieces of long ones.
#pragma once

#include "core/corpus/preparing/split.h"

namespace lullwork::clustering {

struct Passage {
  preparing::Extent extent;
  bool conversation = false;
};

using Ids = std::vector<uint32_t>;

// A document with more than `longest` tokens is cut into even pieces.
std::vector<Passage> passages_of(const preparing::TokenStore& store, const preparing::Portion& portion,
                                 int64_t longest);

// The first `most` tokens of each.
std::vector<Ids> openings_of(const preparing::TokenStore& store, std::span<const Passage> passages, int64_t most);

// Neighbours are joined again.
preparing::Portion portion_of(std::vector<Passage> passages);

}  // namespace lullwork::clustering
