// These functions find the certificate authorities that this PC trusts. Otherwise libcurl would use the bundle that it
// was built with.
#pragma once

#include <string>

namespace lullwork {

// These are the values for CURLOPT_CAINFO and CURLOPT_CAPATH. Where one is empty, leave that option alone.
struct TrustStore {
  std::string file;
  std::string folder;
  // True if the authorities in Windows' own store are trusted as well.
  bool native = false;
};

// Returns the authorities that this operating system trusts.
TrustStore default_trust_store();

// Returns what SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE and SSL_CERT_DIR name, or else the default store.
TrustStore system_trust_store();

}  // namespace lullwork
