// This makes a certificate for a test's servers, which this process and its children then trust.
#pragma once

#include <QtGlobal>

#include "core/base/error.h"
#include "core/http/server_certificates.h"
#include "tests/support/programs.h"

namespace lullwork {

// `names` lists the subject's alternative names, as in "DNS:localhost,IP:127.0.0.1".
inline void make_trusted_certificate(const CertificateFiles& files, const std::string& names) {
  const Words request = {"req",     "-x509",
                         "-newkey", "rsa:2048",
                         "-subj",   "/CN=test",
                         "-addext", "subjectAltName=" + names,
                         "-out",    files.chain.string(),
                         "-keyout", files.key.string(),
                         "-noenc"};
  if (const Finished made = Running("openssl", request).finish(); made.status != 0) fail("{}", made.err);
  qputenv("SSL_CERT_FILE", files.chain.c_str());
}

}  // namespace lullwork
