// A long-running program reports what it is doing through a Log, one line at a time.
#pragma once

#include <functional>
#include <string>

#include "core/base/files/files.h"

namespace lullwork {

// A Log takes the lines of one part of the program. Any thread may call it.
using Log = std::function<void(const std::string& line)>;

// Writes the time of day and then the line.
void log_to_stderr(const std::string& line);

// Appends to the file. A full file is renamed to FILE.old, so the two never hold much more than twice `max_bytes`. A
// line that cannot be written is dropped.
Log log_to_file(const Path& file, uintmax_t max_bytes);

inline void log_nowhere(const std::string& /*line*/) {}

}  // namespace lullwork
