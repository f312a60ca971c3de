// The stamp beside a volunteer's envelope, which makes a request good for one try.
#pragma once

#include "core/crypto/ed25519.h"

namespace lullwork {

// Of a ticket and of a nonce.
constexpr size_t stamp_token_bytes = 16;

std::string new_stamp_token();

// With a new nonce each time. The envelope must be this volunteer's.
std::string stamped(const SigningKey& volunteer, std::string_view envelope, const std::string& ticket);

struct Stamp {
  std::string volunteer;
  // Both are empty if the request has no stamp.
  std::string ticket;
  std::string nonce;
};

struct StampedRequest {
  Stamp stamp;
  // Without the stamp. Its own signature is still to be checked.
  std::string envelope;
};

StampedRequest open_stamp(std::string_view body);

}  // namespace lullwork
