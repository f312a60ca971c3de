#include <filesystem>

#include "core/net/trust_store.h"

namespace lullwork {

TrustStore default_trust_store() {
  std::error_code ignored;
  // These are the bundles of Debian and Arch, new Fedora, old Fedora, openSUSE and Alpine.
  for (const char* const file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::filesystem::exists(file, ignored)) return {.file = file};
  }
  return {.folder = std::filesystem::exists("/etc/ssl/certs", ignored) ? "/etc/ssl/certs" : ""};
}

}  // namespace lullwork
