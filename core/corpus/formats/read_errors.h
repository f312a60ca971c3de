// Declares the errors that reading a file or one of its records can raise.
#pragma once

#include "core/base/error.h"

namespace lullwork::formats {

// The file is data, but it is damaged. That is an error even if the file was only found in a folder.
class UnreadableFile : public Error {
 public:
  UnreadableFile(std::string_view format, std::string_view cause) : Error(formatted("as {}. {}", format, cause)) {}
};

// Carries a reason, which has the same words for every case of its kind, and a detail that says what was found.
class Rejection : public Error {
 public:
  // The reason must be a string literal, because only the pointer is kept.
  explicit Rejection(const char* reason, const std::string& detail = "") : Error(detail), reason_(reason) {}

  const char* reason() const { return reason_; }

 private:
  const char* reason_;
};

// The file holds nothing to train on. The detail says why and what to do, in sentences.
class UnusableFile : public Rejection {
 public:
  using Rejection::Rejection;
};

// One record is dropped, and reading goes on.
class UnusableRecord : public Rejection {
 public:
  using Rejection::Rejection;
};

constexpr std::string_view encoding_advice = "Name the file's encoding with --encoding NAME, or save it as UTF-8.";

UnusableRecord too_large();
UnusableRecord too_many_values();
UnusableRecord too_deep();
UnusableRecord stray_byte(char byte);

// These quote the owner's text briefly, without control characters.
std::string excerpt(std::string_view text);
std::string excerpts(const std::vector<std::string>& texts);

}  // namespace lullwork::formats
