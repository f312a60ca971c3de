#include "core/crypto/base64.h"

#include "core/base/binary.h"
#include "core/crypto/openssl_handles.h"
#include "core/crypto/sha256.h"

namespace lullwork {

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(writable_bytes(text), unsigned_bytes(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string sha256_in_base64(std::string_view bytes) { return to_base64(from_hex(sha256(bytes).hex())); }

}  // namespace lullwork
