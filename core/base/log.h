// Lines about what a long-running program is doing.
#pragma once

#include <functional>
#include <string>

#include "core/base/files/files.h"

namespace lullwork {

// Where a part of the program sends its remarks. Any thread may call it.
using Log = std::function<void(const std::string& line)>;

// Writes the line after the time of day.
void log_to_stderr(const std::string& line);

// A full file becomes FILE.old, so the two never hold much more than twice `max_bytes`. A line that cannot be written
// is dropped.
Log log_to_file(const Path& file, uintmax_t max_bytes);

inline void log_nowhere(const std::string& /*line*/) {}

}  // namespace lullwork
