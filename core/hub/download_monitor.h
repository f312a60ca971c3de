// Lets a caller follow a download from the hub, and stop it.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

namespace lullwork {

struct DownloadMonitor {
  std::function<void(const std::string& file, int64_t done, int64_t bytes)> progress;
  std::stop_token stop;
  // This is called once a second while the hub's rate limit is waited out, with the seconds that have passed and the
  // length of the whole wait.
  std::function<void(int64_t waited, int64_t seconds)> on_rate_limit;
};

}  // namespace lullwork
