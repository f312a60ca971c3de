// What goes wrong while reading a message is the client's fault. What goes wrong later is the server's.
#pragma once

#include "core/protocol/refusal.h"

namespace lullwork {

template <class Open, class... Arguments>
auto read_message(const Open& open, const Arguments&... arguments) {
  try {
    return open(arguments...);
  } catch (const Error& error) {
    throw refusal_for(error, refused::malformed);
  }
}

}  // namespace lullwork
