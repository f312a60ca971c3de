// Stamps, which make a request good for one try. One goes beside each envelope that a volunteer posts, and one proves
// who asks to read from an invite-only project.
#pragma once

#include <optional>

#include "core/crypto/ed25519.h"

namespace lullwork {

// Of a ticket and of a nonce.
constexpr size_t stamp_token_bytes = 16;

std::string new_stamp_token();

// With a new nonce each time. The envelope must be this volunteer's.
std::string stamped(const SigningKey& volunteer, std::string_view envelope, const std::string& ticket);

struct Nonce {
  PublicKey volunteer;
  // Both are empty if the request has no stamp.
  std::string ticket;
  std::string nonce;
};

struct RequestWithNonce {
  Nonce stamp;
  // Without the stamp. Its own signature is still to be checked.
  std::string envelope;
};

RequestWithNonce open_stamp(std::string_view body);

// The value of the Authorization header for one GET of this path. `project` is the project's name.
std::string read_stamp(const SigningKey& reader, const PublicKey& project, std::string_view path,
                       const std::string& ticket);
// Nothing, if the header is of another scheme. It throws a Refusal if the stamp is malformed or forged.
std::optional<Nonce> open_read_stamp(std::string_view authorization, const PublicKey& project, std::string_view path);

}  // namespace lullwork
