#include "core/base/log.h"

#include <array>
#include <cstdio>
#include <ctime>
#include <mutex>

#include "core/base/text.h"

namespace lullwork {

void log_to_stderr(const std::string& line) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::time_t now = std::time(nullptr);
  std::array<char, 16> time_of_day{};
  std::strftime(time_of_day.data(), time_of_day.size(), "%H:%M:%S", std::localtime(&now));
  std::fprintf(stderr, "%s %s\n", time_of_day.data(), printable(line).c_str());
}

}  // namespace lullwork
