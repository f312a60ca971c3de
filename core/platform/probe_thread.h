// ProbeThread runs one probe on a thread of its own, so that a probe that hangs blocks nothing else.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace lullwork {

struct ProbeTimeouts {
  // The caller normally waits this long for a result.
  std::chrono::milliseconds normal{150};
  // The first result may take longer, because the probe has to connect.
  std::chrono::milliseconds first{500};
  // The caller waits only this long for a probe that was late the last time.
  std::chrono::milliseconds after_late_result{20};
  // The last result stands in for a late one until it is this old.
  std::chrono::milliseconds max_age{3000};
};

// A default-constructed Result must mean "unknown".
template <class Probe, class Result>
class ProbeThread {
 public:
  using Task = std::function<Result(Probe&)>;

  // The probe is constructed, used and destroyed on its own thread.
  template <class... Arguments>
  explicit ProbeThread(const ProbeTimeouts& timeouts, const Arguments&... arguments)
      : timeouts_(timeouts), thread_([shared = shared_, arguments...] {
          {
            auto probe = Probe(arguments...);
            serve(*shared, probe);
          }
          const std::lock_guard lock(shared->mutex);
          shared->stopped = true;
          shared->changed.notify_all();
        }) {}

  // A thread that is stuck is detached. That is safe, because the thread owns everything that it touches.
  ~ProbeThread() {
    std::unique_lock lock(shared_->mutex);
    shared_->stop_requested = true;
    shared_->changed.notify_all();
    const Clock::time_point limit = shared_->busy() ? deadline_ : Clock::now() + timeouts_.first;
    const bool stopped = shared_->changed.wait_until(lock, limit, [&] { return shared_->stopped; });
    lock.unlock();
    stopped ? thread_.join() : thread_.detach();
  }
  ProbeThread(const ProbeThread&) = delete;
  ProbeThread& operator=(const ProbeThread&) = delete;

  // Returns at once. If several tasks are submitted while the probe is busy, only the last one runs.
  void submit(Task task = &Probe::read) {
    const std::lock_guard lock(shared_->mutex);
    if (!shared_->busy()) {
      const auto wait = shared_->last_duration > timeouts_.normal ? timeouts_.after_late_result : timeouts_.normal;
      deadline_ = Clock::now() + (std::exchange(has_submitted_, true) ? wait : timeouts_.first);
    }
    shared_->task = std::move(task);
    shared_->changed.notify_all();
  }

  // Waits until the submitted task is done or its timeout has passed.
  Result result() {
    std::unique_lock lock(shared_->mutex);
    const bool current = shared_->changed.wait_until(lock, deadline_, [&] { return !shared_->busy(); });
    return current || Clock::now() - shared_->finished_at < timeouts_.max_age ? shared_->result : Result{};
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    Task task;
    bool running = false;
    Result result{};
    Clock::time_point finished_at;
    Clock::duration last_duration{};
    bool stop_requested = false;
    bool stopped = false;

    bool busy() const { return running || task; }
  };

  static Result run_task(const Task& task, Probe& probe) {
    try {
      return task(probe);
    } catch (const std::exception&) {
      return {};
    }
  }

  static void serve(Shared& shared, Probe& probe) {
    std::unique_lock lock(shared.mutex);
    while (true) {
      shared.changed.wait(lock, [&] { return shared.stop_requested || shared.task; });
      if (shared.stop_requested) return;
      const Task task = std::exchange(shared.task, nullptr);
      shared.running = true;
      lock.unlock();
      const Clock::time_point started = Clock::now();
      Result result = run_task(task, probe);
      lock.lock();
      shared.running = false;
      shared.result = std::move(result);
      shared.finished_at = Clock::now();
      shared.last_duration = shared.finished_at - started;
      shared.changed.notify_all();
    }
  }

  ProbeTimeouts timeouts_;
  bool has_submitted_ = false;
  Clock::time_point deadline_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::thread thread_;
};

}  // namespace lullwork
