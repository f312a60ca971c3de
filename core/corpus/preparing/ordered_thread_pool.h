// Runs tasks on several threads, and returns their results in the order in which the tasks were submitted.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace lullwork::preparing {

// Only one thread may use a pool. Tasks that have not started when the pool is destroyed never run.
template <class Result>
class OrderedThreadPool {
 public:
  explicit OrderedThreadPool(int threads) {
    for (int count = 0; count < threads; ++count) {
      threads_.emplace_back([this](const std::stop_token& stop) { run_worker(stop); });
    }
  }

  template <class Task>
  void submit(Task task) {
    std::packaged_task<Result()> packaged(std::move(task));
    results_.push_back(packaged.get_future());
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(packaged));
    submitted_.notify_one();
  }

  int64_t pending() const { return std::ssize(results_); }

  // Waits for the oldest task and returns its result, or throws what it threw.
  Result next_result() {
    std::future<Result> oldest = std::move(results_.front());
    results_.pop_front();
    return oldest.get();
  }

 private:
  void run_worker(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<Result()> task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::deque<std::future<Result>> results_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::deque<std::packaged_task<Result()>> waiting_;
  // The threads are declared last, so that they are joined before the members that they use are destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace lullwork::preparing
