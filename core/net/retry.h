// The one retry policy: waits that double up to a minute, spread out so that a crowd does not return all at once.
#pragma once

#include "core/base/clock.h"
#include "core/net/transport.h"

namespace lullwork {

// `failures` counts from 1, and `jitter` lies in [0, 1).
double backoff_seconds(int failures, double jitter);

// With a fresh jitter.
double backoff_seconds(int failures);

// Hears of each failure, and of the wait before the next try.
using RetryListener = std::function<void(const NetworkError& error, double wait_seconds)>;

// Repeats the attempt for as long as the network is at fault. Any other error, or a stop, ends it.
template <class Attempt>
auto with_retries(const std::stop_token& stop, const RetryListener& listener, const Attempt& attempt) {
  for (int failures = 1;; ++failures) {
    try {
      return attempt();
    } catch (const NetworkError& error) {
      const double wait = backoff_seconds(failures);
      listener(error, wait);
      if (!sleep_for(wait, stop)) throw Stopped();
    }
  }
}

}  // namespace lullwork
