#include "core/base/binary.h"

#include "core/base/error.h"

namespace lullwork {
namespace {
constexpr std::string_view hex_digits = "0123456789abcdef";
}

std::string_view BinaryReader::take(uint64_t count) {
  if (count > rest_.size()) fail("The {} is cut short: {} more bytes were expected.", format_, count - rest_.size());
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

void BinaryReader::expect_header(std::string_view magic, uint32_t known_version) {
  if (!rest_.starts_with(magic)) fail("This is not a {}: it does not begin with \"{}\".", format_, magic);
  take(magic.size());
  require_version(format_, number<uint32_t>(), known_version);
}

void BinaryReader::expect_end() const {
  if (!rest_.empty()) fail("The {} has {} bytes after its end.", format_, rest_.size());
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) {
    hex += hex_digits[static_cast<uint8_t>(byte) >> 4];
    hex += hex_digits[static_cast<uint8_t>(byte) & 15];
  }
  return hex;
}

std::string from_hex(std::string_view hex) {
  if (!is_hex(hex, hex.size() / 2)) fail("Expected pairs of lower-case hexadecimal digits.");
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>((hex_digits.find(hex[i]) << 4) | hex_digits.find(hex[i + 1]));
  }
  return bytes;
}

bool is_hex(std::string_view text, size_t bytes) {
  return text.size() == 2 * bytes && text.find_first_not_of(hex_digits) == std::string_view::npos;
}

}  // namespace lullwork
