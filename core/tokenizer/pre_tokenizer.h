// Implements the pre-tokenizer of tokenizer.json, which splits text into words. Merges never cross a word's boundary.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/tokenizer/split_pattern.h"

namespace lullwork {

constexpr std::string_view gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Each step splits every piece that the previous step produced.
struct SplitStep {
  enum class Kind : uint8_t { around_matches, only_matches, around_each_digit, around_numbers, add_leading_space };

  Kind kind = Kind::around_matches;
  // Only `around_matches` and `only_matches` use a pattern.
  std::string pattern = {};

  bool operator==(const SplitStep&) const = default;
};

class PreTokenizer {
 public:
  // `end` is the offset in the text at which the word ends. The word is valid only during the call.
  using Sink = std::function<void(std::string_view word, size_t end)>;

  explicit PreTokenizer(std::vector<SplitStep> steps);

  void split(std::string_view text, const Sink& sink) const { apply_step(0, text, text.size(), sink); }
  // Returns one of the names that TokenizerTables::pre_tokenizer lists.
  std::string name() const;

 private:
  void apply_step(size_t step, std::string_view piece, size_t end, const Sink& sink) const;
  void split_by_pattern(size_t step, const SplitPattern& pattern, std::string_view piece, size_t end,
                        const Sink& sink) const;
  void split_digits(size_t step, std::string_view piece, size_t end, const Sink& sink) const;

  std::vector<SplitStep> steps_;
  std::vector<std::optional<SplitPattern>> patterns_;
};

}  // namespace lullwork
