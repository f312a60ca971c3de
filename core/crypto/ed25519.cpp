#include "core/crypto/ed25519.h"

#include <openssl/err.h>
#include <openssl/rand.h>

#include "core/base/binary.h"
#include "core/crypto/openssl_handles.h"

namespace lullwork {
namespace {

constexpr size_t key_bytes = 32;
constexpr size_t signature_bytes = 64;

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Context = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

}  // namespace

SigningKey::SigningKey(std::string seed) : seed_(std::move(seed)) {
  std::string raw(key_bytes, '\0');
  size_t size = raw.size();
  const Key key(new_private_key(seed_));
  require_openssl(EVP_PKEY_get_raw_public_key(key.get(), writable_bytes(raw), &size) == 1, "derive a public key");
  public_key_ = PublicKey(to_hex(raw));
}

SigningKey SigningKey::generate() { return SigningKey(secure_random_bytes(key_bytes)); }

SigningKey SigningKey::load(const Path& path) {
  const StoredKey stored = read_key_file(path);
  SigningKey key(stored.seed);
  if (key.public_key() != stored.public_key)
    fail("Cannot use the key in {}. Its two halves do not match. Restore it from a backup.", path.string());
  return key;
}

void SigningKey::save(const Path& path, KeyProtection protection) const {
  write_key_file(path, {public_key_, seed_}, protection);
}

std::string SigningKey::sign(std::string_view message) const {
  const Key key(new_private_key(seed_));
  const Context context(EVP_MD_CTX_new());
  std::string signature(signature_bytes, '\0');
  size_t size = signature.size();
  require_openssl(
      context && EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
          EVP_DigestSign(context.get(), writable_bytes(signature), &size, unsigned_bytes(message), message.size()) == 1,
      "sign");
  return to_hex(signature);
}

bool signature_is_valid(const PublicKey& public_key, std::string_view message, std::string_view signature) {
  if (!is_hex(public_key.hex(), key_bytes) || !is_hex(signature, signature_bytes)) return false;
  const Key key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(from_hex(public_key.hex())), key_bytes));
  const Context context(EVP_MD_CTX_new());
  const bool valid = key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
                     EVP_DigestVerify(context.get(), unsigned_bytes(from_hex(signature)), signature_bytes,
                                      unsigned_bytes(message), message.size()) == 1;
  // A leftover error would be blamed on this thread's next TLS call.
  ERR_clear_error();
  return valid;
}

std::string secure_random_bytes(size_t count) {
  std::string bytes(count, '\0');
  require_openssl(RAND_bytes(writable_bytes(bytes), static_cast<int>(count)) == 1, "get random bytes");
  return bytes;
}

}  // namespace lullwork
