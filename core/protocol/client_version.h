// A project can name the oldest version of Lullwork that it accepts.
#pragma once

#include "core/base/error.h"

namespace lullwork {

class ClientTooOld : public Error {
 public:
  using Error::Error;
};

// Empty if the client will do. An empty `oldest` accepts any, even one that does not name its version.
std::string why_too_old(std::string_view client, std::string_view oldest);

// Of this program. It names its own download page and never the project's, whose owner may be anybody.
void require_recent_client(std::string_view oldest);

}  // namespace lullwork
