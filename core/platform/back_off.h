// BackOff spaces out the attempts at something that is costly or noisy when it fails. The delay doubles from 0.5 s to
// 30 s.
#pragma once

#include <algorithm>

#include "core/base/clock.h"

namespace lullwork {

class BackOff {
 public:
  bool due() const { return since_try_.seconds() >= pause_seconds_; }
  void tried() {
    since_try_ = Stopwatch();
    pause_seconds_ = std::clamp(2 * pause_seconds_, 0.5, 30.0);
  }
  void succeeded() { pause_seconds_ = 0; }

 private:
  Stopwatch since_try_;
  double pause_seconds_ = 0;
};

}  // namespace lullwork
