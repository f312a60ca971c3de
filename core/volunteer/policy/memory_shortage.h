// A MemoryShortage remembers when a device's trainer ran short of memory for one project. It reads no clock.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lullwork {

class MemoryShortage {
 public:
  // `spare_bytes` is what the device seemed able to spare. Returns the wait before the next attempt, as a multiple of
  // the first wait.
  double record(int64_t spare_bytes, bool held_unit, double now) {
    if (held_unit) {
      ++units_handed_back_;
      too_little_bytes_ = std::max(too_little_bytes_, spare_bytes);
      recorded_at_ = now;
    }
    return std::ldexp(1.0, std::min(shortages_++, max_doublings));
  }

  // A few units that did not fit show that the estimate of their needs is wrong. Leasing more would only hold up the
  // project, until clearly more memory is free or a day has passed.
  bool forbids_lease(int64_t spare_bytes, double now) const {
    return units_handed_back_ >= max_units && spare_bytes < too_little_bytes_ + margin_bytes &&
           now - recorded_at_ < day_seconds;
  }

 private:
  static constexpr int max_doublings = 6;
  static constexpr int max_units = 3;
  static constexpr int64_t margin_bytes = 200'000'000;
  static constexpr double day_seconds = 24 * 3600;

  int shortages_ = 0;
  int units_handed_back_ = 0;
  int64_t too_little_bytes_ = 0;
  double recorded_at_ = 0;
};

}  // namespace lullwork
