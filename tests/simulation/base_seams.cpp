// The linker uses these definitions in place of the clock, the entropy and the threads of core/base.
#include <atomic>

#include "core/base/clock.h"
#include "core/base/entropy.h"
#include "core/base/process/parallel.h"
#include "tests/simulation/machine.h"

namespace lullwork {
namespace {

double steady_seconds() {
  const Machine* const machine = Machine::current();
  return machine == nullptr ? 0 : machine->world.scheduler.now() + machine->steady_offset;
}

}  // namespace

Stopwatch::Stopwatch() : start_(steady_seconds()) {}

double Stopwatch::seconds() const { return steady_seconds() - start_; }

bool sleep_for(double seconds, const std::stop_token& stop) {
  if (Scheduler::is_in_task()) return Machine::current()->world.scheduler.sleep(seconds, stop);
  // A heartbeat runs on a thread that the scheduler does not control. It sleeps until it is stopped, and is never sent.
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [&] { return !stop.stop_possible(); });
  return !stop.stop_requested();
}

int64_t unix_time() {
  constexpr int64_t beginning = 1'800'000'000;
  const Machine* const machine = Machine::current();
  return beginning + (machine == nullptr ? 0 : static_cast<int64_t>(steady_seconds() + machine->wall_offset));
}

uint64_t fresh_random_number() {
  static std::atomic<uint64_t> outside = 0;
  return Machine::current() == nullptr ? ++outside : Machine::current()->world.random.next();
}

void parallel_for(size_t count, int /*threads*/, const std::function<void(size_t index)>& action) {
  for (size_t index = 0; index < count; ++index) action(index);
}

}  // namespace lullwork
