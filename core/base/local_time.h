// The system's part of local_time().
#pragma once

#include <ctime>

namespace lullwork {

// It reads the time zone anew, since a laptop changes that while it runs.
std::tm local_parts(std::time_t time);

}  // namespace lullwork
