// Runs tasks on several threads and hands their results back in the order in which they were given.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace lullwork::preparing {

// For one calling thread. Tasks that have not begun when this goes are never run.
template <class Result>
class OrderedWork {
 public:
  explicit OrderedWork(int threads) {
    for (int count = 0; count < threads; ++count) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  }

  template <class Task>
  void give(Task task) {
    std::packaged_task<Result()> packaged(std::move(task));
    results_.push_back(packaged.get_future());
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(packaged));
    given_.notify_one();
  }

  int64_t untaken() const { return std::ssize(results_); }

  // Waits for the oldest task, and throws whatever it threw.
  Result take() {
    std::future<Result> oldest = std::move(results_.front());
    results_.pop_front();
    return oldest.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (given_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<Result()> task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::deque<std::future<Result>> results_;
  std::mutex mutex_;
  std::condition_variable_any given_;
  std::deque<std::packaged_task<Result()>> waiting_;
  // Last, so that they end before what they use.
  std::vector<std::jthread> threads_;
};

}  // namespace lullwork::preparing
