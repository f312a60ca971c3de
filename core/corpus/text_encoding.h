// Turns a text file's bytes, however an editor saved them, into UTF-8 with plain line feeds.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct UConverter;

namespace lullwork {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Detects a text's encoding with ICU and converts the text block by block. Invalid bytes in UTF-8 pass through, for the
// caller to report.
class TextDecoder {
 public:
  // An empty name leaves the choice to ICU. Throws UsageError for a name that ICU does not know.
  explicit TextDecoder(const std::string& encoding = "");

  // Throws, with the line at fault, if the encoding cannot be detected or the bytes do not fit it.
  std::string decode(std::string block, bool last);

  // The name is empty as long as no encoding was given and every byte so far was ASCII.
  const std::string& encoding() const { return encoding_; }
  bool is_unicode() const;

 private:
  void open(const std::string& encoding);
  std::string convert(std::string_view bytes, bool last);
  void normalize_lines(std::string& text);

  std::string encoding_;
  // This is null for UTF-8, which needs no conversion.
  std::shared_ptr<UConverter> converter_;
  // These bytes wait for the next block, which completes the sample for detection.
  std::string pending_;
  char previous_ = '\n';
  int64_t line_ = 1;
};

// Decodes a whole file. Returns nothing if the bytes are not text at all. Throws for damaged text, with the line at
// fault.
std::optional<std::string> decode_text(std::string bytes);

// Tells a text file from a binary file by its first block.
bool looks_like_text(std::string_view first_block);

// Returns the offset of the first byte that is not ASCII, or the text's size.
size_t skip_ascii(std::string_view text, size_t from = 0);

// Returns the offset of the first byte that is not valid UTF-8, or npos.
size_t find_stray_byte(std::string_view text);

void unify_line_ends(std::string& text);

int64_t count_line_feeds(std::string_view text);

}  // namespace lullwork
