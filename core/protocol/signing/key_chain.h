// The keys that a project has had. Each endorses the next, and the first stays the project's name.
#pragma once

#include <vector>

#include "core/crypto/ed25519.h"
#include "core/protocol/invite.h"

namespace lullwork {

constexpr const char* keys_route = "/v1/keys";
constexpr size_t max_rotations = 256;
constexpr int64_t max_succession_bytes = 256 << 10;

struct KeyChain {
  // Oldest first, and never empty.
  std::vector<PublicKey> keys;
  // A signed envelope for each key but the first.
  std::vector<std::string> endorsements;

  const PublicKey& name() const { return keys.front(); }
  const PublicKey& current() const { return keys.back(); }
  Invite invite_at(std::string origin) const;
};

std::string encode_succession(const KeyChain& succession);
// Checks each endorsement, from the name on.
KeyChain decode_succession(std::string_view body, const std::string& name);

// From a project's key file.
KeyChain load_succession(const Path& file);
// Puts a new key in the file, in one write. The old secret is gone afterwards.
KeyChain rotate_key(const Path& file);

// The key that an envelope names, unchecked. Empty if it is no envelope.
PublicKey signer_of(std::string_view envelope);
// One of the project's own stored messages, signed anew unless this key signed it.
std::string under_key(const SigningKey& key, std::string_view type, const std::string& envelope);

}  // namespace lullwork
