// A signed nonce makes a request good for one attempt, so that it cannot be replayed. One goes beside each envelope
// that a volunteer posts, and one proves who asks to read from an invite-only project. On the wire it is called a
// "stamp".
#pragma once

#include <optional>

#include "core/crypto/ed25519.h"

namespace lullwork {

// A ticket and a nonce's value each have this many random bytes, written in hexadecimal.
constexpr size_t nonce_token_bytes = 16;

std::string new_nonce_token();

// Adds a new nonce to the envelope, which this volunteer must have signed.
std::string with_nonce(const SigningKey& volunteer, std::string_view envelope, const std::string& ticket);

// The ticket and the value are both empty if the request has no nonce.
struct Nonce {
  PublicKey volunteer;
  // The server issues the ticket, which limits how long the nonce is good.
  std::string ticket;
  // The client draws the value anew for each attempt.
  std::string value;
};

struct RequestWithNonce {
  Nonce nonce;
  // The nonce has been removed from the envelope. The envelope's own signature is still to be checked.
  std::string envelope;
};

RequestWithNonce open_nonce(std::string_view body);

// Returns the value of the Authorization header for one GET of this path. `project` is the project's name.
std::string read_authorization(const SigningKey& reader, const PublicKey& project, std::string_view path,
                               const std::string& ticket);
// Returns nothing if the header is of another scheme. Throws a Refusal if the nonce is malformed or forged.
std::optional<Nonce> open_read_authorization(std::string_view authorization, const PublicKey& project,
                                             std::string_view path);

}  // namespace lullwork
