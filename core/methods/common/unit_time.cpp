#include "core/methods/common/unit_time.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {

double allowed_seconds(int64_t tokens, double speed, int64_t times_overdue) {
  constexpr double transfer_seconds = 30;
  const double first = (2 * static_cast<double>(tokens) / speed) + transfer_seconds;
  return std::ldexp(first, static_cast<int>(std::min<int64_t>(times_overdue, 20)));
}

std::string too_slow_reason(double speed, int64_t fewest_tokens) {
  return formatted(
      "This device trains {:.1f} tokens a second, and needs {:.1f} to finish the smallest unit in ten minutes.", speed,
      static_cast<double>(fewest_tokens) / max_unit_seconds);
}

}  // namespace lullwork
