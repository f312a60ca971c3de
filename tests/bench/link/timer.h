// What the benchmark and the timer that stands in for its GPUs agree on.
#pragma once

#include <chrono>

namespace lullwork {

constexpr double timer_tokens_per_second = 20'000;
// Names a file. As it starts a unit, each timer adds a line to it: the weights' hash, the start and the end.
constexpr const char* timer_log_variable = "LULLWORK_TIMER_LOG";

// The same in every process.
inline double machine_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace lullwork
