// Says how long a unit may take.
#pragma once

#include <cstdint>

namespace lullwork {

constexpr double max_unit_seconds = 600;

// Returns the time until a unit is overdue. It doubles each time that the unit's work has been taken back, so that a
// device on a slow connection finishes in the end.
double allowed_seconds(int64_t tokens, double speed, int64_t times_overdue = 0);

}  // namespace lullwork
