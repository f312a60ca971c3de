#include "core/net/trust_store.h"

#include <filesystem>

#include "core/base/process/environment.h"

namespace lullwork {
namespace {

std::string first_existing(std::initializer_list<const char*> paths) {
  for (const char* const path : paths) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return {};
}

}  // namespace

TrustStore system_trust_store() {
  TrustStore store{.file = first_environment_variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}),
                   .folder = first_environment_variable({"SSL_CERT_DIR"})};
  // Python's requests lets its variable name a folder.
  if (std::error_code ignored; std::filesystem::is_directory(store.file, ignored)) {
    if (store.folder.empty()) store.folder = store.file;
    store.file.clear();
  }
  if (!store.file.empty()) return store;
  // These are the bundles of Debian and Arch, new Fedora, old Fedora, openSUSE and Alpine.
  store.file =
      first_existing({"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                      "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"});
  if (store.file.empty() && store.folder.empty()) store.folder = first_existing({"/etc/ssl/certs"});
  return store;
}

}  // namespace lullwork
