#include "core/base/process/parallel.h"

#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace lullwork {

void parallel_for(size_t count, int threads, const std::function<void(size_t index)>& action) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) action(index);
  };
  // The futures' destructors wait for the workers, even when an action throws on this thread.
  std::vector<std::future<void>> workers;
  for (int started = 1; started < threads && std::cmp_less(started, count); ++started)
    workers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace lullwork
