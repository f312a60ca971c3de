// Runs a regular expression from tokenizer.json. It is written for Oniguruma, and is run here by PCRE2.
#pragma once

#include <memory>
#include <string_view>

namespace lullwork {

class SplitPattern {
 public:
  // Throws for syntax that the two libraries would read differently.
  explicit SplitPattern(std::string_view source);

  // Returns the first match at or after `from`, or else an empty view at the text's end. The text must be valid UTF-8.
  std::string_view find(std::string_view text, size_t from) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace lullwork
