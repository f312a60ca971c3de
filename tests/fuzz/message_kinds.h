// This table lists every message that Lullwork reads from another program, with examples.
#pragma once

#include "core/crypto/ed25519.h"
#include "tests/fuzz/target.h"

namespace lullwork::fuzz {

struct MessageKind {
  // The name of a signed message is the type that its signature covers.
  std::string name;
  bool is_signed = false;
  // This function parses a message and serialises it again.
  std::function<std::string(std::string_view message)> rewritten;
  Inputs examples;
};

const std::vector<MessageKind>& message_kinds();

// Returns the key that both the project and its volunteer sign with.
const SigningKey& fixed_key();

}  // namespace lullwork::fuzz
