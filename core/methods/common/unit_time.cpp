#include "core/methods/common/unit_time.h"

#include <algorithm>
#include <cmath>

namespace lullwork {

double allowed_seconds(int64_t tokens, double speed, int64_t times_overdue) {
  constexpr double transfer_seconds = 30;
  const double first = (2 * static_cast<double>(tokens) / speed) + transfer_seconds;
  return std::ldexp(first, static_cast<int>(std::min<int64_t>(times_overdue, 20)));
}

}  // namespace lullwork
