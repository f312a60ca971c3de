// These functions make Ed25519 keys and check signatures. Public keys and signatures are lower-case hexadecimal.
#pragma once

#include "core/base/hex_id.h"
#include "core/crypto/key_file.h"

namespace lullwork {

class SigningKey {
 public:
  // The seed is the key's 32 secret bytes.
  explicit SigningKey(std::string seed);
  static SigningKey generate();
  static SigningKey load(const Path& path);
  void save(const Path& path, KeyProtection protection = KeyProtection::portable) const;

  const std::string& seed() const { return seed_; }
  const PublicKey& public_key() const { return public_key_; }
  std::string sign(std::string_view message) const;

 private:
  std::string seed_;
  PublicKey public_key_;
};

bool signature_is_valid(const PublicKey& public_key, std::string_view message, std::string_view signature);

// Returns cryptographically secure random bytes.
std::string secure_random_bytes(size_t count);

}  // namespace lullwork
