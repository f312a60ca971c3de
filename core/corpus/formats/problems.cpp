#include "core/corpus/formats/problems.h"

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

Unusable too_large() { return Unusable("record too large", formatted("the limit is {} MiB", max_record_bytes >> 20)); }

Unusable too_many_values() {
  return Unusable("record too large", formatted("the limit is {} values", with_commas(max_record_values)));
}

Unusable too_deep() { return Unusable("nested too deeply", formatted("the limit is {} levels", max_nesting)); }

Unusable stray_byte(char byte) {
  return Unusable("not UTF-8 text", formatted("the byte 0x{:02X}", static_cast<uint8_t>(byte)));
}

std::string excerpt(std::string_view text) {
  size_t size = std::min({text.size(), text.find('\n'), size_t{60}});
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return formatted("\"{}{}\"", printable(text.substr(0, size)), size < text.size() ? "..." : "");
}

std::string excerpts(const std::vector<std::string>& texts) {
  constexpr size_t most = 20;
  std::vector<std::string> shown;
  for (size_t at = 0; at < std::min(most, texts.size()); ++at) shown.push_back(excerpt(texts[at]));
  if (texts.size() > most) shown.push_back(formatted("and {} more", texts.size() - most));
  return joined(shown, ", ");
}

}  // namespace lullwork::formats
