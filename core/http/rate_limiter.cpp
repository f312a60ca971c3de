#include "core/http/rate_limiter.h"

#include <algorithm>

namespace lullwork {

double RateLimiter::charge(const std::string& caller, double now) {
  if (const auto known = by_name_.find(caller); known != by_name_.end()) {
    callers_.splice(callers_.begin(), callers_, known->second);
  } else {
    if (callers_.size() >= max_callers_) {
      by_name_.erase(callers_.back().name);
      callers_.pop_back();
    }
    callers_.push_front({caller, now});
    by_name_[caller] = callers_.begin();
  }
  double& paid_at = callers_.front().paid_at;
  const double then = std::max(paid_at, now) + cost_;
  if (then - now > burst_seconds) return then - now - burst_seconds;
  paid_at = then;
  return 0;
}

}  // namespace lullwork
