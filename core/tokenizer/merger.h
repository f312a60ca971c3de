// Byte-pair merging of one word.
#pragma once

#include <array>
#include <unordered_map>

#include "core/tokenizer/definition.h"

namespace lullwork {

class Merger {
 public:
  explicit Merger(const BpeModel& model);

  void append_tokens(std::string_view word, std::vector<uint32_t>& ids) const;

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Rule {
    uint32_t left = none;
    uint32_t right = none;
    uint32_t rank = none;
    uint32_t joined = none;
  };

  // Where the pair's rule is, or else a free place, whose rank is `none`.
  size_t place_of(uint32_t left, uint32_t right) const;
  void append_bytes(std::string_view word, std::vector<uint32_t>& ids) const;
  void append_uncached(std::string_view word, std::vector<uint32_t>& ids) const;
  void merge_from(size_t first, std::vector<uint32_t>& ids) const;

  // Tells this merger's words from others' in a thread's cache.
  uint32_t serial_;
  std::array<uint32_t, 256> byte_ids_{};
  std::optional<uint32_t> unknown_;
  bool fuse_unknown_;
  bool merges_anything_;
  // An open-addressed table, at most half full, whose size is a power of two.
  std::vector<Rule> rules_;
  std::unordered_map<std::string, uint32_t> whole_words_;
};

}  // namespace lullwork
