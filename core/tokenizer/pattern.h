// A regular expression from tokenizer.json, which is written for Oniguruma and run here by PCRE2.
#pragma once

#include <memory>
#include <string_view>

namespace lullwork {

class Pattern {
 public:
  // Refuses syntax that the two libraries would read differently.
  explicit Pattern(std::string_view source);

  // The first match from `from` on, or else an empty view at the text's end. The text must be well-formed UTF-8.
  std::string_view find(std::string_view text, size_t from) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace lullwork
