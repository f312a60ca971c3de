#include "core/volunteer/policy/manual_starts.h"

#include <cmath>

namespace lullwork {
namespace {
constexpr double started_seconds = 3600;
}

void ManualStarts::start(const PublicKey& project, double now) {
  const std::scoped_lock lock(mutex_);
  ends_[project] = now + started_seconds;
}

void ManualStarts::end(const PublicKey& project) {
  const std::scoped_lock lock(mutex_);
  ends_.erase(project);
}

std::map<PublicKey, int64_t> ManualStarts::minutes_left(double now) const {
  const std::scoped_lock lock(mutex_);
  std::map<PublicKey, int64_t> minutes;
  for (const auto& [project, until] : ends_) {
    if (now < until) minutes[project] = std::llround(std::ceil((until - now) / 60));
  }
  return minutes;
}

}  // namespace lullwork
