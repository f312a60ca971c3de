// How long a unit may take.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

constexpr double max_unit_seconds = 600;

// Until it is overdue. That doubles each time its work has been taken back, so that a slow line finishes in the end.
double allowed_seconds(int64_t tokens, double speed, int64_t times_overdue = 0);

std::string too_slow_reason(double speed, int64_t fewest_tokens);

}  // namespace lullwork
