// Turns a text file's bytes, however an editor saved them, into UTF-8 with plain line feeds.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct UConverter;

namespace lullwork {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// ICU tells the encoding and converts it, block by block.
// Stray bytes in UTF-8 pass through, for the caller to report.
class TextDecoder {
 public:
  // An empty name leaves the choice to ICU. Throws UsageError for a name that ICU does not know.
  explicit TextDecoder(const std::string& encoding = "");

  // Refuses an encoding that cannot be told and bytes that do not fit it, with the line at fault.
  std::string decode(std::string block, bool last);

  // Empty while no encoding was named and every byte so far was ASCII.
  const std::string& encoding() const { return encoding_; }
  bool is_unicode() const;

 private:
  void open(const std::string& encoding);
  std::string convert(std::string_view bytes, bool last);
  void tidy_lines(std::string& text);

  std::string encoding_;
  // UTF-8 needs none.
  std::shared_ptr<UConverter> converter_;
  // The start of a sample for ICU, which the next block completes.
  std::string held_;
  char previous_ = '\n';
  int64_t line_ = 1;
};

// For a whole file. Nothing, if the bytes are not text at all. Damaged text is refused, with the line at fault.
std::optional<std::string> decode_text(std::string bytes);

// Tells text from a binary file by the first block.
bool looks_like_text(std::string_view first_block);

// Where the text stops being ASCII, or its size.
size_t skip_ascii(std::string_view text, size_t from = 0);

// Where the text stops being UTF-8, or npos.
size_t find_stray_byte(std::string_view text);

void unify_line_ends(std::string& text);

int64_t count_line_feeds(std::string_view text);

}  // namespace lullwork
