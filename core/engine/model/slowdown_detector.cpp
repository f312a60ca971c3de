#include "core/engine/model/slowdown_detector.h"

#include <algorithm>
#include <utility>

namespace lullwork {
namespace {

// A single slow pass may be caused by the desktop.
constexpr int slow_passes_needed = 3;
// The time of a shorter pass depends mostly on how fast the host sends its work.
constexpr double least_slow_seconds = 0.05;

}  // namespace

std::optional<int64_t> SlowdownDetector::slowed_rows() {
  for (; !pending_.empty() && slow_in_a_row_ < slow_passes_needed; pending_.pop_front()) {
    const auto& [timer, rows] = pending_.front();
    const std::optional<double> seconds = timer->seconds();
    if (!seconds) break;
    if (rows < rows_) continue;
    if (std::exchange(rows_, rows) < rows) best_seconds_ = HUGE_VAL;
    const bool is_slow = *seconds >= std::max(2 * best_seconds_, least_slow_seconds);
    slow_in_a_row_ = is_slow ? slow_in_a_row_ + 1 : 0;
    best_seconds_ = std::min(best_seconds_, *seconds);
  }
  if (slow_in_a_row_ < slow_passes_needed) return std::nullopt;
  return std::exchange(*this, {}).rows_;
}

}  // namespace lullwork
