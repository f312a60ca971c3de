// Finds added tokens in text. The leftmost match wins, and the longest among those that start at the same byte.
#pragma once

#include <array>
#include <unordered_map>

#include "core/tokenizer/definition.h"

namespace lullwork {

class AddedTokenFinder {
 public:
  struct Match {
    // The token is null if nothing was found.
    const AddedToken* token = nullptr;
    size_t start = 0;
    size_t end = 0;
  };

  void add(const AddedToken& token);
  // Skips a `single_word` token that occurs inside a word.
  Match find(std::string_view text, size_t from) const;

 private:
  Match longest_at(std::string_view text, size_t start) const;

  std::array<bool, 256> first_bytes_{};
  // The edges of a trie whose root is node 0. The key `node << 8 | byte` maps to the next node.
  std::unordered_map<size_t, size_t> edges_;
  std::unordered_map<size_t, AddedToken> token_at_node_;
};

}  // namespace lullwork
