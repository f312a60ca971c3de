// An error while a message is read is the client's fault, and becomes a refusal. Any later error is the server's.
#pragma once

#include "core/protocol/refusal.h"

namespace lullwork {

// Returns open(arguments...), and turns any Error that it throws into a Refusal.
template <class Open, class... Arguments>
auto read_message(const Open& open, const Arguments&... arguments) {
  try {
    return open(arguments...);
  } catch (const Error& error) {
    throw refusal_for(error, RefusalCode::malformed);
  }
}

}  // namespace lullwork
