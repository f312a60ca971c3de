#include "core/base/text/translation.h"

namespace lullwork {
namespace {

std::function<std::string(const char*, const char*)>& current_translator() {
  static std::function<std::string(const char*, const char*)> translator;
  return translator;
}

}  // namespace

std::string Phrase::filled(std::format_args args) const {
  try {
    return formatted_from_args(translated_, args);
  } catch (const std::format_error&) {
    // A mistake in a translation must not stop the work.
    return formatted_from_args(english_, args);
  }
}

Phrase translate(const char* context, const char* english) {
  return {english, current_translator() ? current_translator()(context, english) : english};
}

void set_translator(std::function<std::string(const char*, const char*)> translator) {
  current_translator() = std::move(translator);
}

}  // namespace lullwork
