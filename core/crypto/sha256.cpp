#include "core/crypto/sha256.h"

#include <fstream>

#include "core/base/binary.h"
#include "core/crypto/openssl_handles.h"

namespace lullwork {
namespace {

class Hasher {
 public:
  Hasher() { require_openssl(context_ && EVP_DigestInit(context_.get(), EVP_sha256()) == 1, "start a hash"); }

  void add(std::string_view bytes) {
    require_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "hash");
  }

  Hash finish() {
    std::string digest(32, '\0');
    require_openssl(EVP_DigestFinal(context_.get(), writable_bytes(digest), nullptr) == 1, "finish a hash");
    return Hash(to_hex(digest));
  }

 private:
  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_{EVP_MD_CTX_new()};
};

}  // namespace

Hash sha256(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

Hash sha256_of_file(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  Hasher hasher;
  std::string buffer(1 << 16, '\0');
  while (file) {
    file.read(buffer.data(), std::ssize(buffer));
    hasher.add(std::string_view(buffer).substr(0, file.gcount()));
  }
  if (!file.eof()) fail("Cannot read {}.", path.string());
  return hasher.finish();
}

}  // namespace lullwork
