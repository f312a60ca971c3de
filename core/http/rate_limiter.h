// A RateLimiter limits how often each caller may make a request. It has no clock: `now` is any count of seconds that
// grows.
#pragma once

#include <list>
#include <map>
#include <string>

namespace lullwork {

class RateLimiter {
 public:
  // A caller that has been idle may make this many seconds' worth of requests at once.
  static constexpr double burst_seconds = 10;

  // Beyond `max_callers`, the caller that has been idle for longest is forgotten.
  explicit RateLimiter(double per_second, size_t max_callers = 1 << 16)
      : cost_(1 / per_second), max_callers_(max_callers) {}

  // Returns zero if the request is allowed, and then counts it. Otherwise it returns the seconds until the caller may
  // try again, and counts nothing.
  double charge(const std::string& caller, double now);
  size_t callers() const { return by_name_.size(); }

 private:
  struct Caller {
    std::string name;
    // By this time, all of the caller's requests so far will have been paid for.
    double paid_at = 0;
  };

  double cost_;
  size_t max_callers_;
  // The most recent caller is first.
  std::list<Caller> callers_;
  std::map<std::string, std::list<Caller>::iterator> by_name_;
};

}  // namespace lullwork
