// A SharedCoordinator puts the coordinator behind a lock and a real clock, so that the server's threads can share it.
#pragma once

#include <condition_variable>
#include <mutex>

#include "core/base/clock.h"
#include "core/coordinator/admin/command_gate.h"
#include "core/coordinator/coordinator.h"

namespace lullwork {

class SharedCoordinator {
 public:
  explicit SharedCoordinator(ProjectSetup setup) : coordinator_(std::move(setup)) {}

  // Calls action(coordinator, uptime) under the lock, and wakes whoever waits for a change.
  template <class Action>
  auto with(const Action& action) {
    const std::scoped_lock lock(mutex_);
    // The waiters are notified early, but cannot look until the action has run and the lock is free again.
    changed_.notify_all();
    return action(coordinator_, uptime_.seconds());
  }

  // Returns the count of changes once it differs from `seen`, or when the time is up or a stop comes.
  int64_t wait_for_change(int64_t seen, double seconds, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, std::chrono::duration<double>(seconds),
                      [&] { return coordinator_.changes() != seen; });
    return coordinator_.changes();
  }

  uint64_t secret() const { return secret_; }
  CommandGate& gate() { return gate_; }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Coordinator coordinator_;
  uint64_t secret_ = coordinator_.secret();
  Stopwatch uptime_;
  CommandGate gate_;
};

}  // namespace lullwork
