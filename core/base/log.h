// Lines on standard error about what a long-running program is doing.
#pragma once

#include <functional>
#include <string>

namespace lullwork {

// Where a part of the program sends its remarks. Any thread may call it.
using Log = std::function<void(const std::string& line)>;

// Writes the line after the time of day.
void log_to_stderr(const std::string& line);

inline void log_nowhere(const std::string& /*line*/) {}

}  // namespace lullwork
