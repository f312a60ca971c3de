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
constexpr size_t sample_bytes = 8000;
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

// Returns the name that ICU gives, or nothing if the bytes leave the encoding open.
std::string detect_encoding(std::string_view bytes) {
  if (bytes.size() > sample_bytes) {
    const size_t gap = bytes.find_last_of(" \n", sample_bytes);
    bytes = bytes.substr(0, gap != npos && gap > sample_bytes / 2 ? gap : sample_bytes);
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
  // As in a browser, this name stands for its superset, whose curly quotes may first come after the sample.
  return name == "ISO-8859-1" ? "windows-1252" : name;
}

// The start of the line that holds this place, unless that is far away.
size_t start_of_line(std::string_view bytes, size_t at) {
  const size_t line_feed = bytes.rfind('\n', at);
  return std::max(line_feed == npos ? 0 : line_feed + 1, at - std::min<size_t>(at, 1000));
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
  block.insert(0, std::exchange(held_, {}));
  // ASCII says nothing of the encoding, so the sample begins at the first line that has anything else.
  if (const size_t first = encoding_.empty() ? skip_ascii(block) : npos; first < block.size()) {
    const size_t start = start_of_line(block, first);
    if (!last && block.size() - start <= sample_bytes) {
      held_ = block.substr(start);
      block.resize(start);
    } else if (const std::string found = detect_encoding(std::string_view(block).substr(start)); !found.empty()) {
      open(found);
    } else {
      fail("Line {} holds the byte 0x{:02X}, and the file's encoding cannot be told.",
           line_ + count_line_feeds(std::string_view(block).substr(0, first)), static_cast<uint8_t>(block[first]));
    }
  }
  std::string text = converter_ ? convert(block, last) : std::move(block);
  tidy_lines(text);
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

void TextDecoder::tidy_lines(std::string& text) {
  if (text.empty()) return;
  const char before = std::exchange(previous_, text.back());
  if (before == '\r' && text[0] == '\n') text.erase(0, 1);
  unify_line_ends(text);

  // Files that were joined have a mark wherever one of them began.
  size_t at = text.find(byte_order_mark);
  if (at == npos) return;
  std::string clean;
  size_t from = 0;
  for (; at != npos; at = text.find(byte_order_mark, from)) {
    clean.append(text, from, at - from);
    const char last = clean.empty() ? before : clean.back();
    if (last != '\n' && last != '\r') clean += byte_order_mark;
    from = at + byte_order_mark.size();
  }
  text = std::move(clean.append(text, from));
}

std::optional<std::string> decode_text(std::string bytes) {
  if (!looks_like_text(bytes)) return std::nullopt;
  std::string text = TextDecoder().decode(std::move(bytes), true);
  if (text.find('\0') != npos) return std::nullopt;
  if (const size_t at = find_stray_byte(text); at != npos) {
    fail("Line {} holds the byte 0x{:02X}, which is not UTF-8. Mend that line, or save the file as UTF-8.",
         1 + count_line_feeds(std::string_view(text).substr(0, at)), static_cast<uint8_t>(text[at]));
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
  size_t at = from;
  for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (at < text.size() && static_cast<uint8_t>(text[at]) < 0x80) ++at;
  return at;
}

size_t find_stray_byte(std::string_view text) {
  for (size_t at = skip_ascii(text, 0); at < text.size();) {
    const size_t length = utf8_character_length(text.substr(at));
    if (length == 0) return at;
    at += length;
    if (at < text.size() && static_cast<uint8_t>(text[at]) < 0x80) at = skip_ascii(text, at);
  }
  return npos;
}

void unify_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    if (!is_return || text[at + 1] != '\n') text[kept++] = is_return ? '\n' : text[at];
  }
  text.resize(kept);
}

int64_t count_line_feeds(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

}  // namespace lullwork
