#include "core/crypto/certificate.h"

#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "core/base/binary.h"
#include "core/crypto/base64.h"
#include "core/crypto/openssl_handles.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

using Certificate = Owned<X509, X509_free>;
using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;

template <class Write>
std::string pem_text(const Write& write) {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  require_openssl(memory && write(memory.get()) == 1, "write PEM");
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

TlsIdentity as_pem(const Certificate& certificate, const PrivateKey& secret) {
  return {pem_text([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); }), pem_text([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, secret.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

// The certificate is valid at every date, so a wrong clock cannot matter.
Certificate unsigned_certificate(const PrivateKey& secret, const std::string& common_name) {
  Certificate owned(X509_new());
  X509* const certificate = owned.get();
  const Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
  require_openssl(
      owned && name && X509_set_version(certificate, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "19700101000000Z") == 1 &&
          ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") == 1 &&
          X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC, unsigned_bytes(common_name), -1, -1, 0) == 1 &&
          X509_set_subject_name(certificate, name.get()) == 1 && X509_set_issuer_name(certificate, name.get()) == 1 &&
          X509_set_pubkey(certificate, secret.get()) == 1,
      "make a certificate");
  return owned;
}

void add_extension(const Certificate& certificate, int kind, const char* value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value));
  require_openssl(extension && X509_add_ext(certificate.get(), extension.get(), -1) == 1, "extend a certificate");
}

PrivateKey derived_p256_key(const SigningKey& key) {
  std::string scalar = from_hex(sha256("lullwork/browser certificate\n" + key.seed()).hex());
  // Clearing the top bit keeps the scalar below the curve's order.
  scalar[0] = static_cast<char>(scalar[0] & 0x7F);
  // These bytes are an ECPrivateKey (RFC 5915) on the curve P-256.
  const std::string der = from_hex("30310201010420") + scalar + from_hex("a00a06082a8648ce3d030107");
  const unsigned char* start = unsigned_bytes(der);
  PrivateKey secret(d2i_PrivateKey(EVP_PKEY_EC, nullptr, &start, static_cast<long>(der.size())));
  require_openssl(secret != nullptr, "derive an ECDSA key");
  return secret;
}

// Signs with the deterministic nonce of RFC 6979, since a random one would change the certificate's fingerprint.
void sign_deterministically(const Certificate& certificate, const PrivateKey& secret) {
  unsigned int deterministic = 1;
  const std::array parameters = {OSSL_PARAM_construct_uint(OSSL_SIGNATURE_PARAM_NONCE_TYPE, &deterministic),
                                 OSSL_PARAM_construct_end()};
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> signer(EVP_MD_CTX_new());
  require_openssl(signer &&
                      EVP_DigestSignInit_ex(signer.get(), nullptr, "SHA256", nullptr, nullptr, secret.get(),
                                            parameters.data()) == 1 &&
                      X509_sign_ctx(certificate.get(), signer.get()) > 0,
                  "sign a certificate");
}

}  // namespace

TlsIdentity self_signed_identity(const SigningKey& key) {
  const PrivateKey secret(new_private_key(key.seed()));
  const Certificate certificate = unsigned_certificate(secret, "Lullwork project");
  require_openssl(X509_sign(certificate.get(), secret.get(), nullptr) > 0, "sign a certificate");
  return as_pem(certificate, secret);
}

TlsIdentity browser_identity(const SigningKey& key) {
  const PrivateKey secret = derived_p256_key(key);
  // Firefox refuses a second certificate with the issuer and serial number of one that it knows.
  const Certificate certificate =
      unsigned_certificate(secret, "Lullwork project " + key.public_key().hex().substr(0, 16));
  add_extension(certificate, NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1");
  add_extension(certificate, NID_ext_key_usage, "serverAuth");
  sign_deterministically(certificate, secret);
  return as_pem(certificate, secret);
}

std::string tls_pin(const PublicKey& public_key) {
  // The constant is the DER that opens every Ed25519 SubjectPublicKeyInfo (RFC 8410).
  return "sha256//" + sha256_in_base64(from_hex("302a300506032b6570032100") + from_hex(public_key.hex()));
}

}  // namespace lullwork
