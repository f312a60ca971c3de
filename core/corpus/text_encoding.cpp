#include "core/corpus/text_encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/error.h"

namespace lullwork {
namespace {

using namespace std::string_view_literals;

constexpr size_t npos = std::string_view::npos;
// ICU reads no more than this to tell the eight-bit encodings apart.
constexpr size_t encoding_sample_bytes = 8000;
// ICU is sure of UTF-8 only after four characters beyond ASCII, and could misread a file that has just one.
constexpr int sample_copies = 4;
// ICU gives this confidence to an encoding that the bytes merely do not rule out.
constexpr int32_t no_evidence = 10;

bool is_control(uint8_t byte) { return byte < '\b' || (byte > '\r' && byte < 0x1A); }

// True if the bytes hold at least as many UTF-8 characters beyond ASCII as bytes that are not UTF-8.
bool is_mostly_utf8(std::string_view bytes) {
  int64_t balance = 0;
  for (size_t i = skip_ascii(bytes); i < bytes.size(); i = skip_ascii(bytes, i)) {
    const size_t length = utf8_character_length(bytes.substr(i));
    balance += length > 0 ? 1 : -1;
    i += std::max<size_t>(length, 1);
  }
  return balance >= 0;
}

// Returns ICU's name for the encoding, or an empty string if the bytes are ambiguous.
std::string detect_encoding(std::string_view bytes) {
  if (bytes.size() > encoding_sample_bytes) {
    const size_t gap = bytes.find_last_of(" \n", encoding_sample_bytes);
    bytes = bytes.substr(0, gap != npos && gap > encoding_sample_bytes / 2 ? gap : encoding_sample_bytes);
  }
  std::string sample;
  for (int copy = 0; copy < sample_copies; ++copy) sample += bytes;
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<UCharsetDetector, decltype(&ucsdet_close)> detector(ucsdet_open(&status), &ucsdet_close);
  ucsdet_setText(detector.get(), sample.data(), static_cast<int32_t>(sample.size()), &status);
  const UCharsetMatch* const match = ucsdet_detect(detector.get(), &status);
  if (match == nullptr || ucsdet_getConfidence(match, &status) <= no_evidence) return "";
  const std::string name = ucsdet_getName(match, &status);
  // ICU gives these two names to Windows-1250 and Windows-1253 as well, which read some of the same bytes as other
  // letters.
  if (name == "ISO-8859-2" || name == "ISO-8859-7") return "";
  // One stray byte makes ICU take UTF-8 for an eight-bit encoding, which would garble every other accent.
  if (!name.starts_with("UTF") && is_mostly_utf8(bytes)) return "";
  // As in a browser, ISO-8859-1 stands for its superset, whose curly quotes may first appear after the sample.
  return name == "ISO-8859-1" ? "windows-1252" : name;
}

// Returns the start of the line that contains `pos`, but goes back at most 1,000 bytes.
size_t start_of_line(std::string_view bytes, size_t pos) {
  const size_t line_feed = bytes.rfind('\n', pos);
  return std::max(line_feed == npos ? 0 : line_feed + 1, pos - std::min<size_t>(pos, 1000));
}

}  // namespace

TextDecoder::TextDecoder(const std::string& encoding) {
  if (!encoding.empty()) open(encoding);
}

void TextDecoder::open(const std::string& encoding) {
  encoding_ = encoding;
  if (lower_case(encoding) == "utf-8" || lower_case(encoding) == "utf8") return;
  UErrorCode status = U_ZERO_ERROR;
  converter_.reset(ucnv_open(encoding.c_str(), &status), ucnv_close);
  ucnv_setToUCallBack(converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (status > U_ZERO_ERROR) {
    fail<UsageError>("Lullwork cannot read the encoding \"{}\". Name one such as UTF-16LE, windows-1252 or Shift_JIS.",
                     printable(encoding));
  }
}

bool TextDecoder::is_unicode() const { return encoding_.empty() || lower_case(encoding_).starts_with("utf"); }

std::string TextDecoder::decode(std::string block, bool last) {
  block.insert(0, std::exchange(pending_, {}));
  // ASCII says nothing of the encoding, so the sample begins at the first line that has anything else.
  if (const size_t first = encoding_.empty() ? skip_ascii(block) : npos; first < block.size()) {
    const size_t start = start_of_line(block, first);
    if (!last && block.size() - start <= encoding_sample_bytes) {
      pending_ = block.substr(start);
      block.resize(start);
    } else if (const std::string found = detect_encoding(std::string_view(block).substr(start)); !found.empty()) {
      open(found);
    } else {
      fail("Line {} holds the byte 0x{:02X}, and the file's encoding cannot be detected.",
           line_ + count_line_feeds(std::string_view(block).substr(0, first)), static_cast<uint8_t>(block[first]));
    }
  }
  std::string text = converter_ ? convert(block, last) : std::move(block);
  normalize_lines(text);
  line_ += count_line_feeds(text);
  return text;
}

std::string TextDecoder::convert(std::string_view bytes, bool last) {
  // No byte stands for more than two UTF-16 units, and no unit for more than three bytes of UTF-8.
  std::u16string units((2 * bytes.size()) + 16, u'\0');
  const char* from = bytes.data();
  char16_t* to = units.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &to, to + units.size(), &from, from + bytes.size(), nullptr,
                 static_cast<UBool>(last), &status);
  units.resize(to - units.data());
  // ICU reads the bytes that an eight-bit encoding leaves unused as these control characters.
  const auto unused = std::ranges::find_if(units, [](char16_t unit) { return unit >= 0x80 && unit < 0xA0; });
  if (const auto fault = is_unicode() ? units.end() : unused; fault != units.end() || status > U_ZERO_ERROR) {
    fail("Line {} holds bytes that are not {}.", line_ + std::count(units.begin(), fault, u'\n'), encoding_);
  }
  std::string text(3 * units.size(), '\0');
  int32_t size = 0;
  u_strToUTF8WithSub(text.data(), static_cast<int32_t>(text.size()), &size, units.data(),
                     static_cast<int32_t>(units.size()), 0xFFFD, nullptr, &status);
  text.resize(size);
  return text;
}

void TextDecoder::normalize_lines(std::string& text) {
  if (text.empty()) return;
  const char before = std::exchange(previous_, text.back());
  if (before == '\r' && text[0] == '\n') text.erase(0, 1);
  unify_line_ends(text);

  // Concatenated files have a byte order mark wherever one of them began.
  size_t pos = text.find(byte_order_mark);
  if (pos == npos) return;
  std::string clean;
  size_t from = 0;
  for (; pos != npos; pos = text.find(byte_order_mark, from)) {
    clean.append(text, from, pos - from);
    const char last = clean.empty() ? before : clean.back();
    if (last != '\n' && last != '\r') clean += byte_order_mark;
    from = pos + byte_order_mark.size();
  }
  text = std::move(clean.append(text, from));
}

std::optional<std::string> decode_text(std::string bytes) {
  if (!looks_like_text(bytes)) return std::nullopt;
  std::string text = TextDecoder().decode(std::move(bytes), true);
  if (text.find('\0') != npos) return std::nullopt;
  if (const size_t pos = find_stray_byte(text); pos != npos) {
    fail("Line {} holds the byte 0x{:02X}, which is not UTF-8. Fix that line, or save the file as UTF-8.",
         1 + count_line_feeds(std::string_view(text).substr(0, pos)), static_cast<uint8_t>(text[pos]));
  }
  return text;
}

bool looks_like_text(std::string_view first_block) {
  // After a byte order mark, zero bytes are parts of wide characters.
  for (const std::string_view mark : {"\xFF\xFE"sv, "\xFE\xFF"sv, "\0\0\xFE\xFF"sv}) {
    if (first_block.starts_with(mark)) return true;
  }
  const std::string_view start = first_block.substr(0, 1 << 16);
  const auto controls = std::ranges::count_if(start, is_control);
  return start.substr(0, 16).find('\0') == npos && controls <= 1 + (std::ssize(start) / 50);
}

size_t skip_ascii(std::string_view text, size_t from) {
  size_t pos = from;
  for (uint64_t word = 0; pos + sizeof word <= text.size(); pos += sizeof word) {
    std::memcpy(&word, text.data() + pos, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (pos < text.size() && static_cast<uint8_t>(text[pos]) < 0x80) ++pos;
  return pos;
}

size_t find_stray_byte(std::string_view text) {
  for (size_t pos = skip_ascii(text, 0); pos < text.size();) {
    const size_t length = utf8_character_length(text.substr(pos));
    if (length == 0) return pos;
    pos += length;
    if (pos < text.size() && static_cast<uint8_t>(text[pos]) < 0x80) pos = skip_ascii(text, pos);
  }
  return npos;
}

void unify_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == npos) return;
  for (size_t pos = kept; pos < text.size(); ++pos) {
    const bool is_return = text[pos] == '\r';
    if (!is_return || text[pos + 1] != '\n') text[kept++] = is_return ? '\n' : text[pos];
  }
  text.resize(kept);
}

int64_t count_line_feeds(std::string_view text) {
  int64_t count = 0;
  for (size_t pos = text.find('\n'); pos != npos; pos = text.find('\n', pos + 1)) ++count;
  return count;
}

}  // namespace lullwork
