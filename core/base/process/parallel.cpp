#include "core/base/process/parallel.h"

#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace lullwork {

void for_each_index(size_t count, int threads, const std::function<void(size_t index)>& action) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) action(index);
  };
  // Their destructors wait, also when this thread's own share throws.
  std::vector<std::future<void>> helpers;
  for (int started = 1; started < threads && std::cmp_less(started, count); ++started)
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace lullwork
