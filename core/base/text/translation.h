// These functions let the window translate the sentences that the core writes for volunteers, although the core does
// not use Qt.
#pragma once

#include <functional>

#include "core/base/text/text.h"

namespace lullwork {

class Phrase {
 public:
  Phrase(const char* english, std::string translated) : english_(english), translated_(std::move(translated)) {}

  // Returns the translation with its {} placeholders filled in.
  template <class... Args>
  std::string with(const Args&... args) const {
    return filled(std::make_format_args(args...));
  }
  std::string text() const { return translated_; }

 private:
  std::string filled(std::format_args args) const;

  const char* english_;
  std::string translated_;
};

// Qt's lupdate collects the text of any function with this name.
Phrase translate(const char* context, const char* english);

// Call this function before any other thread runs.
void set_translator(std::function<std::string(const char* context, const char* english)> translator);

}  // namespace lullwork
