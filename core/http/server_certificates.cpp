#include "core/http/server_certificates.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "core/base/clock.h"
#include "core/crypto/certificate.h"
#include "core/crypto/openssl_handles.h"

namespace lullwork {

// TlsCredentials holds a certificate with its issuers and its private key, parsed and ready for a handshake.
struct TlsCredentials {
  static void free_issuers(STACK_OF(X509) * certificates) { sk_X509_pop_free(certificates, X509_free); }

  Owned<X509, X509_free> certificate;
  Owned<STACK_OF(X509), free_issuers> issuers{sk_X509_new_null()};
  Owned<EVP_PKEY, EVP_PKEY_free> key;
};

namespace {

constexpr double reload_seconds = 1;
constexpr int64_t max_pem_bytes = 1 << 20;

Owned<BIO, BIO_free> reader_of(const std::string& text) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// Without this callback, OpenSSL would ask for a password on the terminal.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

// Errors refer to the files by `names`.
TlsCredentials parse(const TlsIdentity& pem, const CertificateFiles& names = {}) {
  TlsCredentials parsed;
  const auto chain = reader_of(pem.certificate_pem);
  const auto next_certificate = [&] { return PEM_read_bio_X509(chain.get(), nullptr, no_password, nullptr); };
  parsed.certificate.reset(next_certificate());
  if (!parsed.certificate) {
    fail("{} holds no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----.", names.chain.string());
  }
  while (X509* const issuer = next_certificate()) sk_X509_push(parsed.issuers.get(), issuer);
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    fail("{} is cut off or damaged after its first certificate.", names.chain.string());

  parsed.key.reset(PEM_read_bio_PrivateKey(reader_of(pem.private_key_pem).get(), nullptr, no_password, nullptr));
  if (!parsed.key && pem.private_key_pem.find("ENCRYPTED") != std::string::npos)
    fail("The key in {0} has a password. Write a copy without one: openssl pkey -in {0} -out NEW", names.key.string());
  if (!parsed.key) fail("{} holds no private key in PEM form.", names.key.string());
  if (X509_check_private_key(parsed.certificate.get(), parsed.key.get()) != 1)
    fail("The key in {} does not belong to the first certificate in {}.", names.key.string(), names.chain.string());

  const Owned<SSL_CTX, SSL_CTX_free> trial(SSL_CTX_new(TLS_server_method()));
  if (SSL_CTX_use_cert_and_key(trial.get(), parsed.certificate.get(), parsed.key.get(), parsed.issuers.get(), 1) != 1)
    fail("The certificate in {} is too weak for TLS. Have a new one issued.", names.chain.string());
  ERR_clear_error();
  return parsed;
}

TlsIdentity read_pem(const CertificateFiles& files) {
  for (const Path& file : {files.chain, files.key}) {
    if (size_or_zero(file) > max_pem_bytes) fail("{} is too large to be a certificate or a key.", file.string());
  }
  return {read_file(files.chain), read_file(files.key)};
}

// Returns the position of Ed25519 among the signature algorithms that the client offers, counted from 0.
std::optional<int> rank_of_ed25519(SSL* connection) {
  int algorithm = 0;
  for (int rank = 0; SSL_get_sigalgs(connection, rank, &algorithm, nullptr, nullptr, nullptr, nullptr) > 0; ++rank) {
    if (algorithm == NID_ED25519) return rank;
  }
  return std::nullopt;
}

// A client that connects to a numeric address sends no server name.
bool may_cover(X509* certificate, const char* server_name) {
  if (server_name != nullptr) return X509_check_host(certificate, server_name, 0, 0, nullptr) == 1;
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    if (sk_GENERAL_NAME_value(names.get(), i)->type == GEN_IPADD) return true;
  }
  return false;
}

}  // namespace

class ServerCertificates::Chooser {
 public:
  Chooser(const SigningKey& project, std::optional<CertificateFiles> files, Log log)
      : files_(std::move(files)), log_(std::move(log)), project_(parse(self_signed_identity(project))) {
    if (files_) {
      adopt(read_pem(*files_), *files_);
    } else {
      public_ = parse(browser_identity(project));
    }
  }

  static int on_hello(SSL* connection, void* self) {
    const TlsCredentials& chosen = static_cast<Chooser*>(self)->choose(connection);
    return SSL_use_cert_and_key(connection, chosen.certificate.get(), chosen.key.get(), chosen.issuers.get(), 1);
  }

 private:
  // curl and Prometheus support Ed25519 too, but only a volunteer lists it first.
  const TlsCredentials& choose(SSL* connection) {
    const std::optional<int> rank = rank_of_ed25519(connection);
    if (rank == 0) return project_;
    if (!files_) return rank ? project_ : public_;
    reload(*files_);
    const char* const server_name = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
    return rank && !may_cover(public_.certificate.get(), server_name) ? project_ : public_;
  }

  void adopt(TlsIdentity pem, const CertificateFiles& files) {
    public_ = parse(pem, files);
    adopted_ = std::move(pem);
    if (X509_cmp_current_time(X509_get0_notAfter(public_.certificate.get())) < 0)
      log_(formatted("The certificate in {} has expired, so browsers will warn. Renew it.", files.chain.string()));
  }

  // A renewal writes two files, one after the other, so the old pair stays in use until the new files match each other.
  void reload(const CertificateFiles& files) {
    if (since_reading_.seconds() < reload_seconds) return;
    since_reading_ = {};
    try {
      TlsIdentity pem = read_pem(files);
      if (pem.certificate_pem == adopted_.certificate_pem && pem.private_key_pem == adopted_.private_key_pem) return;
      adopt(std::move(pem), files);
      last_error_.clear();
      log_(formatted("Now using the new certificate in {}.", files.chain.string()));
    } catch (const std::exception& error) {
      // The handshake would mistake what is left in OpenSSL's error queue for an error of its own.
      ERR_clear_error();
      if (last_error_ != error.what()) log_(formatted("Keeping the old certificate. {}", error.what()));
      last_error_ = error.what();
    }
  }

  std::optional<CertificateFiles> files_;
  Log log_;
  TlsCredentials project_;
  TlsCredentials public_;
  TlsIdentity adopted_;
  Stopwatch since_reading_;
  std::string last_error_;
};

ServerCertificates::ServerCertificates(const SigningKey& project, const std::optional<CertificateFiles>& files, Log log)
    : chooser_(std::make_unique<Chooser>(project, files, std::move(log))) {}

ServerCertificates::~ServerCertificates() = default;

void ServerCertificates::attach_to(ssl_ctx_st* context) {
  SSL_CTX_set_cert_cb(context, &Chooser::on_hello, chooser_.get());
}

}  // namespace lullwork
