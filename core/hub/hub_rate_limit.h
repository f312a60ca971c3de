// Reads how long the hub wants a client to wait after it has refused a request with status 429.
#pragma once

#include "core/net/web_client.h"

namespace lullwork {

// From the RateLimit header, such as `"api";r=0;t=55`: a quota's name, the requests that remain of it, and the seconds
// until it is renewed. Every answer has that header, so a quota that is not used up is not the cause, and Retry-After
// counts instead. Nothing for another status, or if neither header names a time.
std::optional<int64_t> rate_limit_seconds(const WebAnswer& answer);

}  // namespace lullwork
