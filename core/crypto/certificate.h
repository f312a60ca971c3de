// These functions make TLS certificates from the project's own key, so an invite link is all that a client needs to
// trust the server.
#pragma once

#include "core/base/hex_id.h"
#include "core/crypto/ed25519.h"

namespace lullwork {

struct TlsIdentity {
  std::string certificate_pem;
  std::string private_key_pem;
};

TlsIdentity self_signed_identity(const SigningKey& key);

// Browsers do not support Ed25519 certificates, so this one is ECDSA. It is derived from the key byte for byte, so a
// browser that was told to accept it still does after a restart or a restore.
TlsIdentity browser_identity(const SigningKey& key);

// Returns the key's pin in the form "sha256//...", as libcurl and curl --pinnedpubkey take it.
std::string tls_pin(const PublicKey& public_key);

}  // namespace lullwork
