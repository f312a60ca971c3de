#include "core/base/clock.h"

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace lullwork {
namespace {
using Seconds = std::chrono::duration<double>;

double steady_seconds() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }
}  // namespace

Stopwatch::Stopwatch() : start_(steady_seconds()) {}

double Stopwatch::seconds() const { return steady_seconds() - start_; }

bool sleep_for(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, Seconds(seconds), [] { return false; });
  return !stop.stop_requested();
}

int64_t unix_time() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

}  // namespace lullwork
