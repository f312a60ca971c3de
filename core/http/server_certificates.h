// Chooses each client's certificate: the project's key for those who pin it, and for the rest one that they can use.
#pragma once

#include <memory>
#include <optional>

#include "core/base/log.h"
#include "core/crypto/ed25519.h"

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's own

namespace lullwork {

// In PEM. They may be one file.
struct CertificateFiles {
  // The server's certificate, then those that lead to its authority.
  Path chain;
  Path key;
};

// For one thread at a time.
class ServerCertificates {
 public:
  // The files are read again when they change. Without them, browsers get a self-made certificate.
  ServerCertificates(const SigningKey& project, const std::optional<CertificateFiles>& files, Log log);
  ~ServerCertificates();
  ServerCertificates(const ServerCertificates&) = delete;
  ServerCertificates& operator=(const ServerCertificates&) = delete;

  // This must outlive the context's connections.
  void attach_to(ssl_ctx_st* context);

 private:
  class Chooser;
  std::unique_ptr<Chooser> chooser_;
};

}  // namespace lullwork
