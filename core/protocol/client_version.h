// A project can name the oldest version of Lullwork that it accepts.
#pragma once

#include "core/base/error.h"

namespace lullwork {

class ClientTooOld : public Error {
 public:
  using Error::Error;
};

// Returns a sentence for the volunteer, or an empty string if the client is recent enough. An empty `oldest` accepts
// any client, even one that does not name its version.
std::string why_too_old(std::string_view client, std::string_view oldest);

// Throws ClientTooOld if this program is older. The message names this program's own download page and never the
// project's, whose owner may be anybody.
void require_recent_client(std::string_view oldest);

}  // namespace lullwork
