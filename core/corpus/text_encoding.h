// Turns a text file's bytes, however an editor saved them, into UTF-8 with plain line feeds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lullwork {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Reads UTF-8, UTF-16 and Windows-1252. Nothing, if the bytes are not text at all.
// Text that is damaged is refused, with the line at fault.
std::optional<std::string> decode_text(std::string bytes);

// The same for a file that comes in blocks. Stray bytes in UTF-8 pass through, for the caller to report.
class TextDecoder {
 public:
  explicit TextDecoder(std::string_view first_block);

  // Refuses an encoding that it does not know, with the line at fault.
  std::string decode(std::string block, bool last);

 private:
  enum class Units : uint8_t { bytes, little_endian, big_endian };

  std::string from_utf16(std::string_view bytes, bool last);
  std::string from_eight_bit(std::string bytes, bool last);
  void tidy_lines(std::string& text);

  Units units_ = Units::bytes;
  // The start of a character that the next block completes.
  std::string held_;
  char previous_ = '\n';
  int64_t line_ = 1;

  // The evidence so far on an eight-bit encoding.
  size_t bytes_ = 0;
  size_t well_formed_ = 0;
  size_t malformed_ = 0;
  size_t not_western_ = 0;
};

// Judges by the first block, which need not be text.
bool looks_like_text(std::string_view first_block);

// Where the text stops being UTF-8, or npos.
size_t find_stray_byte(std::string_view text);

void unify_line_ends(std::string& text);

int64_t count_line_feeds(std::string_view text);

}  // namespace lullwork
