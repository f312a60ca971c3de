// What a request must pass before any route sees it: the limit of its address, its stamp, and the limit of its key.
#pragma once

#include <mutex>

#include "core/base/clock.h"
#include "core/coordinator/request_limits.h"
#include "core/http/rate_limiter.h"
#include "core/server/guards/nonce_gate.h"

namespace lullwork {

// What an address counts as: itself, or for IPv6 its /64. Empty for loopback, which has no limit.
std::string address_group(const std::string& address);

// Any thread may call it. All calls are quick, and those that admit throw a Refusal.
class RequestGuard {
 public:
  // Only a proxy in front is believed when it says whom it forwards for.
  RequestGuard(const RequestLimits& limits, bool behind_proxy)
      : behind_proxy_(behind_proxy), addresses_(limits.per_address), keys_(limits.per_key) {}

  void admit_address(const std::string& peer, std::string_view forwarded_for);
  // Returns the volunteer's envelope without its stamp.
  std::string admit_message(std::string_view body);
  // A read counts only towards its address's limit, since one unit can have many inputs.
  void admit_read(const Nonce& stamp);
  std::string ticket();

 private:
  bool behind_proxy_;
  std::mutex mutex_;
  Stopwatch age_;
  NonceGate stamps_;
  RateLimiter addresses_;
  RateLimiter keys_;
};

}  // namespace lullwork
