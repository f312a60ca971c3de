#include "core/crypto/hmac.h"

#include <openssl/hmac.h>

#include "core/crypto/openssl_handles.h"

namespace lullwork {

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string digest(32, '\0');
  require_openssl(HMAC(EVP_sha256(), unsigned_bytes(key), static_cast<int>(key.size()), unsigned_bytes(message),
                       message.size(), writable_bytes(digest), nullptr) != nullptr,
                  "sign a request");
  return digest;
}

}  // namespace lullwork
