// These functions measure time in seconds on a steady clock. Nothing that matters depends on the wall clock.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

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

// Returns the wall clock's time. Use it only for dates that people see or set.
int64_t unix_time();

struct LocalTime {
  // The day and the time have the forms "2026-12-25" and "21:30:05".
  std::string day;
  std::string time_of_day;
  // Monday is 0.
  int weekday = 0;
  int hour = 0;
};

LocalTime local_time(int64_t unix_seconds);

}  // namespace lullwork
