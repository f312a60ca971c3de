#include "core/volunteer/policy/started_projects.h"

#include <cmath>

namespace lullwork {
namespace {
constexpr double started_seconds = 3600;
}

void StartedProjects::start(const std::string& project, double now) {
  const std::scoped_lock lock(mutex_);
  ends_[project] = now + started_seconds;
}

void StartedProjects::end(const std::string& project) {
  const std::scoped_lock lock(mutex_);
  ends_.erase(project);
}

std::map<std::string, int64_t> StartedProjects::minutes_left(double now) const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, int64_t> minutes;
  for (const auto& [project, until] : ends_) {
    if (now < until) minutes[project] = std::llround(std::ceil((until - now) / 60));
  }
  return minutes;
}

}  // namespace lullwork
