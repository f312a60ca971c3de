// What can be wrong with a file or with one of its records.
#pragma once

#include "core/base/error.h"

namespace lullwork::formats {

// The file is data, but damaged. That is an error wherever it was found.
class Unreadable : public Error {
 public:
  Unreadable(std::string_view format, std::string_view cause) : Error(formatted("as {}. {}", format, cause)) {}
};

// Has the same words for every case of its kind, and then what was found.
class Rejection : public Error {
 public:
  // The reason is a literal.
  explicit Rejection(const char* reason, const std::string& detail = "") : Error(detail), reason_(reason) {}

  const char* reason() const { return reason_; }

 private:
  const char* reason_;
};

// The file holds nothing to train on. The detail says why and what to do, in sentences.
class NotData : public Rejection {
 public:
  using Rejection::Rejection;
};

// One record is dropped, and reading goes on.
class Unusable : public Rejection {
 public:
  using Rejection::Rejection;
};

constexpr std::string_view encoding_advice = "Name the file's encoding with --encoding NAME, or save it as UTF-8.";

Unusable too_large();
Unusable too_many_values();
Unusable too_deep();
Unusable stray_byte(char byte);

// A short, harmless quotation of the owner's text.
std::string excerpt(std::string_view text);
std::string excerpts(const std::vector<std::string>& texts);

}  // namespace lullwork::formats
