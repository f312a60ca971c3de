#include "core/base/log.h"

#include <cstdio>
#include <fstream>
#include <memory>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/text/text.h"

namespace lullwork {

void log_to_stderr(const std::string& line) {
  std::fprintf(stderr, "%s %s\n", local_time(unix_time()).time_of_day.c_str(), printable(line).c_str());
}

Log log_to_file(const Path& file, uintmax_t max_bytes) {
  return [file, max_bytes, mutex = std::make_shared<std::mutex>()](const std::string& line) {
    const std::scoped_lock lock(*mutex);
    std::error_code error;
    if (std::filesystem::file_size(file, error) >= max_bytes && !error)
      std::filesystem::rename(file, Path(file) += ".old", error);
    const LocalTime now = local_time(unix_time());
    std::ofstream(file, std::ios::app) << now.day << ' ' << now.time_of_day << ' ' << printable(line) << '\n';
  };
}

}  // namespace lullwork
