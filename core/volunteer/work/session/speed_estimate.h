// A SpeedEstimate tracks how many tokens a second one device trains of one project's model, at full pace.
#pragma once

namespace lullwork {

class SpeedEstimate {
 public:
  bool is_measured() const { return tokens_per_second_ > 0; }
  // Returns zero until the speed has been measured.
  double at_pace(double pace) const { return tokens_per_second_ * pace; }

  void set_measurement(double tokens_per_second) { tokens_per_second_ = tokens_per_second; }
  // Averages the speed of finished work into the estimate. That does not replace a measurement that is due.
  void add_sample(double tokens_per_second) {
    if (is_measured()) tokens_per_second_ = (tokens_per_second_ + tokens_per_second) / 2;
  }
  // The speed is then measured again before the next lease.
  void reset() { tokens_per_second_ = 0; }

 private:
  double tokens_per_second_ = 0;
};

}  // namespace lullwork
