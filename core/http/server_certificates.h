// ServerCertificates chooses a certificate for each client: the project's key for clients that pin it, and for the rest
// one that they can use.
#pragma once

#include <memory>
#include <optional>

#include "core/base/log.h"
#include "core/crypto/ed25519.h"

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's own

namespace lullwork {

// Both files are in PEM form, and they may be the same file.
struct CertificateFiles {
  // The chain has the server's certificate, and then those that lead to its authority.
  Path chain;
  Path key;
};

// Only one thread at a time may use this class.
class ServerCertificates {
 public:
  // The files are read again when they change. Without them, browsers get a self-made certificate.
  ServerCertificates(const SigningKey& project, const std::optional<CertificateFiles>& files, Log log);
  ~ServerCertificates();
  ServerCertificates(const ServerCertificates&) = delete;
  ServerCertificates& operator=(const ServerCertificates&) = delete;

  // This object must outlive the context's connections.
  void attach_to(ssl_ctx_st* context);

 private:
  class Chooser;
  std::unique_ptr<Chooser> chooser_;
};

}  // namespace lullwork
