// The benchmark shares these definitions with the timer that stands in for its GPUs.
#pragma once

#include <chrono>

namespace lullwork {

constexpr double timer_tokens_per_second = 20'000;
// This variable names a file. For each unit, a timer appends a line with the weights' hash, the start and the end.
constexpr const char* timer_log_variable = "LULLWORK_TIMER_LOG";

// This clock reads the same in every process.
inline double machine_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace lullwork
