// A KeyChain lists the keys that a project has had. Each key endorses the next, and the first stays the project's name.
// On the wire it is called the "succession".
#pragma once

#include <vector>

#include "core/crypto/ed25519.h"
#include "core/protocol/invite.h"

namespace lullwork {

constexpr const char* keys_route = "/v1/keys";
constexpr size_t max_rotations = 256;
constexpr int64_t max_key_chain_bytes = 256 << 10;

struct KeyChain {
  // The keys are in order from the oldest, and there is always at least one.
  std::vector<PublicKey> keys;
  // There is one signed envelope for each key but the first.
  std::vector<std::string> endorsements;

  const PublicKey& name() const { return keys.front(); }
  const PublicKey& current() const { return keys.back(); }
  Invite invite_at(std::string origin) const;
};

std::string encode_key_chain(const KeyChain& chain);
// Checks each endorsement, starting from the project's name.
KeyChain decode_key_chain(std::string_view body, const PublicKey& name);

// Reads the chain from a project's key file.
KeyChain load_key_chain(const Path& file);
// Puts a new key in the file, in one write. The old secret is gone afterwards.
KeyChain rotate_key(const Path& file);

// Returns the key that an envelope names, without checking the signature. The key is empty if the text is not an
// envelope.
PublicKey signer_of(std::string_view envelope);
// Returns one of the project's own stored messages signed by this key. A message that the key has already signed is
// unchanged.
std::string signed_again(const SigningKey& key, std::string_view type, const std::string& envelope);

}  // namespace lullwork
