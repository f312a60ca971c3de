#include "core/corpus/formats/text_reader.h"

#include "core/corpus/schemas/conversations.h"

namespace lullwork::formats {
namespace {

constexpr size_t chunk_bytes = size_t{1} << 20;

bool is_ascii_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

// True if the character to which this byte belongs is not white space.
bool is_visible(std::string_view text, size_t pos) {
  while (pos > 0 && (text[pos] & 0xC0) == 0x80) --pos;
  const std::string_view character = text.substr(pos, 3);
  for (const std::string_view space : {"\xC2\x85", "\xC2\xA0", "\xE1\x9A\x80", "\xE2\x81\x9F", "\xE3\x80\x80"}) {
    if (character.starts_with(space)) return false;
  }
  // U+2000 to U+202F count as spaces, except for the dashes, quotes and dots in the middle of that range.
  if (character.starts_with("\xE2\x80")) return character > "\xE2\x80\x8A" && character < "\xE2\x80\xA8";
  return static_cast<uint8_t>(text[pos]) > ' ';
}

// Finds the last `gap` character in the second half of the chunk that lies between two visible characters.
size_t find_gap(std::string_view text, char gap, bool after_letter) {
  for (size_t pos = text.rfind(gap, chunk_bytes); pos != std::string_view::npos && pos > chunk_bytes / 2;
       pos = text.rfind(gap, pos - 1)) {
    if ((after_letter ? is_ascii_letter(text[pos - 1]) : is_visible(text, pos - 1)) && is_visible(text, pos + 1))
      return pos;
  }
  return std::string_view::npos;
}

size_t find_cut(std::string_view text) {
  // Some tokenizers join a line feed to the punctuation before it, so a cut there is the last choice.
  size_t cut = find_gap(text, '\n', true);
  if (cut == std::string_view::npos) cut = find_gap(text, ' ', false);
  if (cut == std::string_view::npos) cut = find_gap(text, '\n', false);
  if (cut != std::string_view::npos) return cut;
  // A marker such as <|endoftext|> must not be cut in two.
  if (const size_t marker = text.rfind("<|", chunk_bytes);
      marker != std::string_view::npos && marker + 32 > chunk_bytes)
    return marker;
  cut = chunk_bytes;
  while (cut > chunk_bytes - 3 && (text[cut] & 0xC0) == 0x80) --cut;
  return cut;
}

size_t find_fault(std::string_view text) { return std::min(find_stray_byte(text), text.find('\0')); }

std::string without_faulty_lines(std::string_view text, int64_t line, RecordCollector& records) {
  if (find_fault(text) == std::string_view::npos) return std::string(text);
  std::string clean;
  for (; !text.empty(); ++line) {
    const std::string_view line_text = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (const size_t pos = find_fault(line_text); pos != std::string_view::npos) {
      records.drop(stray_byte(line_text[pos]), line);
    } else {
      clean += line_text;
    }
    text.remove_prefix(line_text.size());
  }
  return clean;
}

}  // namespace

void read_plain_text(TextStream& text, RecordCollector& records) {
  constexpr size_t window = chunk_bytes + 8;
  // A chunk is held back until it is known whether another follows.
  Record chunk;
  bool all_blank = true;
  for (std::string_view ahead = text.peek(window); !ahead.empty(); ahead = text.peek(window)) {
    const size_t size = ahead.size() < window ? ahead.size() : find_cut(ahead);
    std::string next = without_faulty_lines(ahead.substr(0, size), text.line(), records);
    if (!next.empty()) {
      if (!all_blank) records.keep({.text = std::move(chunk.text), .continues = true}, chunk.line);
      all_blank = all_blank && is_blank(next);
      chunk = {.text = std::move(next), .line = text.line()};
    }
    text.skip(size);
  }
  if (!all_blank) records.keep({.text = std::move(chunk.text)}, chunk.line);
}

}  // namespace lullwork::formats
