#include "core/base/text/xml_text.h"

#include "core/base/text/plain_text.h"

namespace lullwork {

std::string xml_escaped(std::string_view text) {
  std::string xml;
  for (const char letter : plain_text(text)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      xml += letter;
    } else {
      xml += "&#" + std::to_string(letter) + ";";
    }
  }
  return xml;
}

}  // namespace lullwork
