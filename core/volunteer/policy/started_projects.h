// The projects that the user has started by hand. Each trains for an hour even while the PC is in use.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace lullwork {

// Any thread may call it. Times are seconds on any one clock. Nothing is saved, so a restart ends every such hour.
class StartedProjects {
 public:
  void start(const std::string& project, double now);
  void end(const std::string& project);
  // By the project's key, rounded up.
  std::map<std::string, int64_t> minutes_left(double now) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, double> ends_;
};

}  // namespace lullwork
