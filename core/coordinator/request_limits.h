// RequestLimits say how many requests a second a server takes from one key and from one address.
#pragma once

namespace lullwork {

// A unit takes three signed requests, and about seven in all.
struct RequestLimits {
  double per_key = 100;
  double per_address = 500;
};

}  // namespace lullwork
