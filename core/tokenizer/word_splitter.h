// Cuts text into the words within which bytes may merge: tokenizer.json's pre-tokenizer.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/tokenizer/pattern.h"

namespace lullwork {

constexpr std::string_view gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Each step cuts every piece that the step before it made.
struct SplitStep {
  enum class Kind : uint8_t { around_matches, only_matches, around_each_digit, around_numbers, add_leading_space };

  Kind kind = Kind::around_matches;
  // For the first two kinds.
  std::string pattern = {};

  bool operator==(const SplitStep&) const = default;
};

class WordSplitter {
 public:
  // `end` is where the word ends in the text. The word lives only for the call.
  using Sink = std::function<void(std::string_view word, size_t end)>;

  explicit WordSplitter(std::vector<SplitStep> steps);

  void split(std::string_view text, const Sink& sink) const { pass_on(0, text, text.size(), sink); }
  // As TokenizerTables names it.
  std::string name() const;

 private:
  void pass_on(size_t step, std::string_view piece, size_t end, const Sink& sink) const;
  void split_by_pattern(size_t step, const Pattern& pattern, std::string_view piece, size_t end,
                        const Sink& sink) const;
  void split_digits(size_t step, std::string_view piece, size_t end, const Sink& sink) const;

  std::vector<SplitStep> steps_;
  std::vector<std::optional<Pattern>> patterns_;
};

}  // namespace lullwork
