// Time as durations in seconds. Nothing that matters depends on the wall clock.
#pragma once

#include <cstdint>
#include <stop_token>

namespace lullwork {

class Stopwatch {
 public:
  Stopwatch();
  double seconds() const;

 private:
  double start_;
};

// Returns false if a stop cut the sleep short.
bool sleep_for(double seconds, const std::stop_token& stop = {});

// For dates shown to people, and nothing else.
int64_t unix_time();

}  // namespace lullwork
