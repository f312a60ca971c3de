#include "core/corpus/formats/read_errors.h"

#include "core/corpus/formats/value.h"

namespace lullwork::formats {

UnusableRecord too_large() {
  return UnusableRecord("record too large", formatted("the limit is {} MiB", max_record_bytes >> 20));
}

UnusableRecord too_many_values() {
  return UnusableRecord("record too large", formatted("the limit is {} values", with_commas(max_record_values)));
}

UnusableRecord too_deep() {
  return UnusableRecord("nested too deeply", formatted("the limit is {} levels", max_nesting));
}

UnusableRecord stray_byte(char byte) {
  return UnusableRecord("not UTF-8 text", formatted("the byte 0x{:02X}", static_cast<uint8_t>(byte)));
}

std::string excerpt(std::string_view text) {
  size_t size = std::min({text.size(), text.find('\n'), size_t{60}});
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return formatted("\"{}{}\"", printable(text.substr(0, size)), size < text.size() ? "..." : "");
}

std::string excerpts(const std::vector<std::string>& texts) {
  constexpr size_t max_shown = 20;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(max_shown, texts.size()); ++i) shown.push_back(excerpt(texts[i]));
  if (texts.size() > max_shown) shown.push_back(formatted("and {} more", texts.size() - max_shown));
  return joined(shown, ", ");
}

}  // namespace lullwork::formats
