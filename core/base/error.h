// These are the errors that Lullwork throws. Each message says what failed, where, and what to do next.
#pragma once

#include <stdexcept>

#include "core/base/text/text.h"

namespace lullwork {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A UsageError says that the command line was wrong. The program then exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A later Lullwork wrote the data, so it must be neither read nor treated as damaged.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

// Stopped unwinds work whose caller asked it to stop. It does not derive from Error, so no retry loop swallows it.
class Stopped : public std::exception {
 public:
  const char* what() const noexcept override { return "Stopped on request."; }
};

template <class Kind = Error, class... Args>
[[noreturn]] void fail(std::format_string<const Args&...> pattern, const Args&... args) {
  throw Kind(formatted<Args...>(pattern, args...));
}

// Throws unless `found` is a version from 1 to `known` of the named format.
void require_version(std::string_view format, int64_t found, int64_t known);

}  // namespace lullwork
