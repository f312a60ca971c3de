#include "core/server/site/html.h"

#include "core/base/text/plain_text.h"

namespace lullwork {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : plain_text(text)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += "&#" + std::to_string(letter) + ";";
    }
  }
  return html;
}

std::string isolated(std::string_view name) { return name.empty() ? "" : "<bdi>" + escaped(name) + "</bdi>"; }

}  // namespace lullwork
