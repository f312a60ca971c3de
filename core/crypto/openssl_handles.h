// These helpers own OpenSSL's objects. No other header includes this one.
#pragma once

#include <openssl/evp.h>

#include <memory>
#include <string_view>

#include "core/base/error.h"

namespace lullwork {

template <auto release>
struct OpensslDeleter {
  void operator()(auto* object) const { release(object); }
};

template <class Object, auto release>
using Owned = std::unique_ptr<Object, OpensslDeleter<release>>;

inline const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

inline unsigned char* writable_bytes(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

inline void require_openssl(bool succeeded, std::string_view action) {
  if (!succeeded) fail("OpenSSL could not {}.", action);
}

inline EVP_PKEY* new_private_key(std::string_view seed) {
  EVP_PKEY* const key = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(seed), seed.size());
  require_openssl(key != nullptr, "load an Ed25519 key");
  return key;
}

}  // namespace lullwork
