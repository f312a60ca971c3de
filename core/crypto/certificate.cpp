#include "core/crypto/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "core/base/binary.h"
#include "core/crypto/openssl_handles.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

template <class Write>
std::string pem_text(const Write& write) {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  require_openssl(memory && write(memory.get()) == 1, "write PEM");
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace

TlsIdentity self_signed_identity(const SigningKey& key) {
  const Owned<EVP_PKEY, EVP_PKEY_free> secret(new_private_key(key.seed()));
  const Owned<X509, X509_free> owned(X509_new());
  X509* const certificate = owned.get();
  require_openssl(certificate != nullptr, "make a certificate");
  X509_NAME* const name = X509_get_subject_name(certificate);
  // It is valid at every date, so that no wrong clock can matter.
  require_openssl(
      X509_set_version(certificate, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "19700101000000Z") == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") == 1 &&
          X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, unsigned_bytes("Lullwork project"), -1, -1, 0) == 1 &&
          X509_set_issuer_name(certificate, name) == 1 && X509_set_pubkey(certificate, secret.get()) == 1 &&
          X509_sign(certificate, secret.get(), nullptr) > 0,
      "sign a certificate");
  return {pem_text([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), pem_text([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, secret.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string tls_pin(std::string_view public_key) {
  // The DER that opens every Ed25519 SubjectPublicKeyInfo (RFC 8410).
  const std::string digest = from_hex(sha256(from_hex("302a300506032b6570032100") + from_hex(public_key)));
  std::string base64(45, '\0');
  base64.resize(EVP_EncodeBlock(writable_bytes(base64), unsigned_bytes(digest), static_cast<int>(digest.size())));
  return "sha256//" + base64;
}

}  // namespace lullwork
