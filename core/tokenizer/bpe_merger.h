// Applies the byte-pair merges to one word.
#pragma once

#include <array>
#include <unordered_map>

#include "core/tokenizer/definition.h"

namespace lullwork {

class BpeMerger {
 public:
  explicit BpeMerger(const BpeModel& model);

  void append_tokens(std::string_view word, std::vector<uint32_t>& ids) const;

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Rule {
    uint32_t left = none;
    uint32_t right = none;
    uint32_t rank = none;
    uint32_t joined = none;
  };

  // Returns the slot of the pair's rule, or else a free slot, whose rank is `none`.
  size_t slot_of(uint32_t left, uint32_t right) const;
  void append_bytes(std::string_view word, std::vector<uint32_t>& ids) const;
  // Appends the tokens that merging begins with: one for each character that has one, and else one for each byte.
  void append_symbols(std::string_view word, std::vector<uint32_t>& ids) const;
  void append_uncached(std::string_view word, std::vector<uint32_t>& ids) const;
  void merge_from(size_t first, std::vector<uint32_t>& ids) const;

  // This number tells this merger's words from those of other mergers in a thread's cache.
  uint32_t serial_;
  std::array<uint32_t, 256> byte_ids_{};
  // Only a vocabulary with byte fallback has these.
  std::unordered_map<char32_t, uint32_t> character_ids_;
  std::optional<uint32_t> unknown_;
  bool fuse_unknown_;
  bool merges_anything_;
  // The rules form an open-addressed hash table. It is at most half full, and its size is a power of two.
  std::vector<Rule> rules_;
  std::unordered_map<std::string, uint32_t> whole_words_;
};

}  // namespace lullwork
