#include "core/net/trust_store.h"

#include <filesystem>

#include "core/base/process/environment.h"

namespace lullwork {

TrustStore system_trust_store() {
  TrustStore store{.file = first_environment_variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}),
                   .folder = first_environment_variable({"SSL_CERT_DIR"})};
  // Python's requests lets its variable name a folder.
  if (std::error_code ignored; std::filesystem::is_directory(store.file, ignored)) {
    if (store.folder.empty()) store.folder = store.file;
    store.file.clear();
  }
  if (!store.file.empty()) return store;
  TrustStore usual = default_trust_store();
  if (!store.folder.empty()) usual.folder = store.folder;
  return usual;
}

}  // namespace lullwork
