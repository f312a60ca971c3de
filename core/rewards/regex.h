// Searches text with a regular expression in PCRE2's syntax.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

class Regex {
 public:
  // Throws an Error that says what is wrong with the pattern.
  explicit Regex(std::string_view pattern);

  bool has_group() const;
  // Returns the last match, or its first group that took part. The text need not be valid UTF-8. A search that would
  // backtrack for too long finds nothing, so no answer can stall the server.
  std::optional<std::string_view> last_match(std::string_view text) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace lullwork
