#include "core/base/process/child_process.h"

#include <algorithm>

#include "core/base/clock.h"

namespace lullwork {

std::optional<std::string> ChildProcess::read_line(double timeout_seconds) {
  const Stopwatch waited;
  while (unread_.find('\n') == std::string::npos && !output_ended_) {
    if (!receive(std::max(0.0, timeout_seconds - waited.seconds()))) return std::nullopt;
  }
  if (unread_.empty()) return std::nullopt;
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

}  // namespace lullwork
