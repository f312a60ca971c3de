// Each operating system implements this part of local_time().
#pragma once

#include <ctime>

namespace lullwork {

// Reads the time zone anew on each call, since a laptop may change zones while Lullwork runs.
std::tm local_parts(std::time_t time);

}  // namespace lullwork
