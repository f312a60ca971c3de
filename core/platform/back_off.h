// BackOff spaces out the attempts at something that is costly or noisy when it fails. The delay doubles from 0.5 s to
// 30 s.
#pragma once

#include <algorithm>

#include "core/base/clock.h"

namespace lullwork {

class BackOff {
 public:
  bool is_due() const { return since_attempt_.seconds() >= delay_seconds_; }
  void record_attempt() {
    since_attempt_ = Stopwatch();
    delay_seconds_ = std::clamp(2 * delay_seconds_, 0.5, 30.0);
  }
  void reset() { delay_seconds_ = 0; }

 private:
  Stopwatch since_attempt_;
  double delay_seconds_ = 0;
};

}  // namespace lullwork
