// A TLS certificate for the project's own key, so that an invite link is all that a client needs to trust it.
#pragma once

#include "core/base/hex_id.h"
#include "core/crypto/ed25519.h"

namespace lullwork {

struct TlsIdentity {
  std::string certificate_pem;
  std::string private_key_pem;
};

TlsIdentity self_signed_identity(const SigningKey& key);

// Browsers know no Ed25519, so this one is ECDSA. It follows from the key byte for byte, and so a browser that was told
// to accept it still does after a restart or a restore.
TlsIdentity browser_identity(const SigningKey& key);

// "sha256//...", as libcurl and curl --pinnedpubkey take it.
std::string tls_pin(const PublicKey& public_key);

}  // namespace lullwork
