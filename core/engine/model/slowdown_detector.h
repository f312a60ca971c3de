// Notices when a GPU's passes take twice as long as they did. On Windows, that is the only sign that the driver has
// moved tensors into the PC's memory because another program needs the card's.
#pragma once

#include <cmath>
#include <deque>

#include "core/engine/backend/backend.h"

namespace lullwork {

class SlowdownDetector {
 public:
  // `timer` must have timed a micro-batch of this many rows, and must have been stopped.
  void record(std::unique_ptr<DeviceTimer> timer, int64_t rows) { pending_.push_back({std::move(timer), rows}); }

  // If the passes have slowed to half their speed, returns their number of rows and starts afresh. It reads only the
  // timers that the device has finished with, and never waits.
  std::optional<int64_t> slowed_rows();

 private:
  struct Timed {
    std::unique_ptr<DeviceTimer> timer;
    int64_t rows = 0;
  };

  std::deque<Timed> pending_;
  // Only the largest micro-batches are compared, since the last of a step may be short.
  int64_t rows_ = 0;
  double best_seconds_ = HUGE_VAL;
  int slow_in_a_row_ = 0;
};

}  // namespace lullwork
