// Ed25519 keys and signatures. Public keys and signatures are lower-case hexadecimal.
#pragma once

#include "core/base/hex_id.h"
#include "core/crypto/key_file.h"

namespace lullwork {

class SigningKey {
 public:
  // From the 32 secret bytes.
  explicit SigningKey(std::string seed);
  static SigningKey generate();
  static SigningKey load(const Path& path);
  void save(const Path& path, Keeping keeping = Keeping::portable) const;

  const std::string& seed() const { return seed_; }
  const PublicKey& public_key() const { return public_key_; }
  std::string sign(std::string_view message) const;

 private:
  std::string seed_;
  PublicKey public_key_;
};

bool signature_is_valid(const PublicKey& public_key, std::string_view message, std::string_view signature);

// Unguessable bytes from the system.
std::string secure_random_bytes(size_t count);

}  // namespace lullwork
