#include "core/crypto/base64.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/crypto/openssl_handles.h"
#include "core/crypto/sha256.h"

namespace lullwork {

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(writable_bytes(text), unsigned_bytes(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int decoded = EVP_DecodeBlock(writable_bytes(bytes), unsigned_bytes(text), static_cast<int>(text.size()));
  // OpenSSL counts the padding as bytes.
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  bytes.resize(std::max(0, decoded - padding));
  if (to_base64(bytes) != text) fail("The text is not Base64.");
  return bytes;
}

std::string sha256_in_base64(std::string_view bytes) { return to_base64(from_hex(sha256(bytes).hex())); }

}  // namespace lullwork
