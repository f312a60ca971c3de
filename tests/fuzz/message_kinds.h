// Every message that Lullwork reads from another program, with examples.
#pragma once

#include "core/crypto/ed25519.h"
#include "tests/fuzz/target.h"

namespace lullwork::fuzz {

struct MessageKind {
  // For a signed message, the type that its signature covers.
  std::string name;
  bool is_signed = false;
  // Reads a message, and writes what it read.
  std::function<std::string(std::string_view message)> rewritten;
  Inputs examples;
};

const std::vector<MessageKind>& message_kinds();

// The project's, and its volunteer's too.
const SigningKey& fixed_key();

}  // namespace lullwork::fuzz
