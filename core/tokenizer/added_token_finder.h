// Finds added tokens in text: the leftmost, and of those the longest.
#pragma once

#include <array>
#include <unordered_map>

#include "core/tokenizer/definition.h"

namespace lullwork {

class AddedTokenFinder {
 public:
  struct Found {
    // Null if there is none.
    const AddedToken* token = nullptr;
    size_t start = 0;
    size_t end = 0;
  };

  void add(const AddedToken& token);
  // Passes over a token that must stand alone and does not.
  Found find(std::string_view text, size_t from) const;

 private:
  Found longest_at(std::string_view text, size_t start) const;

  std::array<bool, 256> first_bytes_{};
  // A trie whose root is node 0: node << 8 | byte leads to the next node.
  std::unordered_map<size_t, size_t> edges_;
  std::unordered_map<size_t, AddedToken> token_at_node_;
};

}  // namespace lullwork
