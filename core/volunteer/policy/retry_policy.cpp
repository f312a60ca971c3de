#include "core/volunteer/policy/retry_policy.h"

#include <algorithm>
#include <cmath>

namespace lullwork {

std::optional<Backoff> RetryPolicy::record_error() {
  if (++errors_ == max_errors) return std::nullopt;
  return Backoff{errors_};
}

Backoff RetryPolicy::record_interruption() {
  // The plain backoff stops doubling after this many failures, when it has reached a minute.
  constexpr int failures_until_plateau = 8;
  const int doublings = std::clamp(++interruptions_ - failures_until_plateau, 0, 6);
  return {interruptions_, std::min(max_backoff_multiplier, std::ldexp(1.0, doublings))};
}

bool RetryPolicy::record_divergence() {
  constexpr int divergences_between_self_tests = 3;
  return ++divergences_ % divergences_between_self_tests == 0;
}

void RetryPolicy::record_finished_work() {
  errors_ = 0;
  interruptions_ = 0;
  divergences_ = 0;
}

}  // namespace lullwork
