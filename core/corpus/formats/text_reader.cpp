#include "core/corpus/formats/text_reader.h"

#include "core/corpus/formats/conversations.h"

namespace lullwork::formats {
namespace {

constexpr size_t piece_bytes = size_t{1} << 20;
constexpr size_t npos = std::string_view::npos;

bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

// Whether the character to which this byte belongs is no kind of space.
bool is_visible(std::string_view text, size_t at) {
  while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
  const std::string_view character = text.substr(at, 3);
  for (const std::string_view space : {"\xC2\x85", "\xC2\xA0", "\xE1\x9A\x80", "\xE2\x81\x9F", "\xE3\x80\x80"}) {
    if (character.starts_with(space)) return false;
  }
  // U+2000 to U+202F, but for the dashes, quotes and dots in between.
  if (character.starts_with("\xE2\x80")) return character > "\xE2\x80\x8A" && character < "\xE2\x80\xA8";
  return static_cast<uint8_t>(text[at]) > ' ';
}

// The last such gap in the second half of the piece that lies between two visible characters.
size_t find_gap(std::string_view text, char gap, bool after_letter) {
  for (size_t at = text.rfind(gap, piece_bytes); at != npos && at > piece_bytes / 2; at = text.rfind(gap, at - 1)) {
    if ((after_letter ? is_letter(text[at - 1]) : is_visible(text, at - 1)) && is_visible(text, at + 1)) return at;
  }
  return npos;
}

size_t find_cut(std::string_view text) {
  // Some tokenizers join a line feed to the punctuation before it, so that place comes last.
  size_t cut = find_gap(text, '\n', true);
  if (cut == npos) cut = find_gap(text, ' ', false);
  if (cut == npos) cut = find_gap(text, '\n', false);
  if (cut != npos) return cut;
  // A marker such as <|endoftext|> must not be cut in two.
  if (const size_t marker = text.rfind("<|", piece_bytes); marker != npos && marker + 32 > piece_bytes) return marker;
  cut = piece_bytes;
  while (cut > piece_bytes - 3 && (text[cut] & 0xC0) == 0x80) --cut;
  return cut;
}

size_t find_fault(std::string_view text) { return std::min(find_stray_byte(text), text.find('\0')); }

std::string without_faulty_lines(std::string_view text, int64_t line, Collector& records) {
  if (find_fault(text) == npos) return std::string(text);
  std::string clean;
  for (; !text.empty(); ++line) {
    const std::string_view one = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (const size_t at = find_fault(one); at != npos) {
      records.drop(stray_byte(one[at]), line);
    } else {
      clean += one;
    }
    text.remove_prefix(one.size());
  }
  return clean;
}

}  // namespace

void read_plain_text(TextStream& text, Collector& records) {
  constexpr size_t window = piece_bytes + 8;
  // Held back until it is known whether another follows.
  Record piece;
  bool all_blank = true;
  for (std::string_view ahead = text.peek(window); !ahead.empty(); ahead = text.peek(window)) {
    const size_t size = ahead.size() < window ? ahead.size() : find_cut(ahead);
    std::string next = without_faulty_lines(ahead.substr(0, size), text.line(), records);
    if (!next.empty()) {
      if (!all_blank) records.keep({.text = std::move(piece.text), .continues = true}, piece.line);
      all_blank = all_blank && is_blank(next);
      piece = {.text = std::move(next), .line = text.line()};
    }
    text.skip(size);
  }
  if (!all_blank) records.keep({.text = std::move(piece.text)}, piece.line);
}

}  // namespace lullwork::formats
