// Reads how long the hub wants a client to wait after it has refused a request with status 429.
#pragma once

#include "core/net/web_client.h"

namespace lullwork {

// Reads the RateLimit header, such as `"api";r=0;t=55`, which gives a quota's name, its remaining requests, and the
// seconds until it is renewed. Every answer has that header, so if no quota is used up, Retry-After counts instead. It
// returns nothing for another status, or if neither header names a time.
std::optional<int64_t> rate_limit_seconds(const WebResponse& answer);

}  // namespace lullwork
