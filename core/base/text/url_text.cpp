#include "core/base/text/url_text.h"

#include <cctype>

#include "core/base/text/text.h"

namespace lullwork {

std::string url_escaped(std::string_view text, std::string_view keep) {
  const std::string marks = formatted("-._~{}", keep);
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 128 && std::isalnum(byte) != 0) || marks.find(letter) != std::string_view::npos;
    escaped += is_plain ? std::string(1, letter) : formatted("%{:02X}", +byte);
  }
  return escaped;
}

}  // namespace lullwork
