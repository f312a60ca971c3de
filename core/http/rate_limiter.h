// Limits how often each caller may act. It has no clock: `now` is any count of seconds that grows.
#pragma once

#include <list>
#include <map>
#include <string>

namespace lullwork {

class RateLimiter {
 public:
  // A caller who has rested may use this many seconds' worth at once.
  static constexpr double burst_seconds = 10;

  // Past `max_callers`, the one who has been silent longest is forgotten.
  explicit RateLimiter(double per_second, size_t max_callers = 1 << 16)
      : cost_(1 / per_second), max_callers_(max_callers) {}

  // Zero counts the act. Otherwise it is refused at no cost, and may be tried again after so many seconds.
  double charge(const std::string& caller, double now);
  size_t callers() const { return by_name_.size(); }

 private:
  struct Caller {
    std::string name;
    // When all its acts so far will have been paid for.
    double paid_at = 0;
  };

  double cost_;
  size_t max_callers_;
  // The latest first.
  std::list<Caller> callers_;
  std::map<std::string, std::list<Caller>::iterator> by_name_;
};

}  // namespace lullwork
