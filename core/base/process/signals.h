// Ways for one thread to stop or wake another.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace lullwork {

// Stops when either of two tokens does.
class EitherStop {
 public:
  EitherStop(const std::stop_token& first, const std::stop_token& second)
      : first_(first, Forward{source_}), second_(second, Forward{source_}) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Forward {
    std::stop_source target;
    void operator()() { target.request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Forward> first_;
  std::stop_callback<Forward> second_;
};

// For one waiting thread. A ring that comes before the wait is not lost.
class WakeSignal {
 public:
  void ring() {
    const std::scoped_lock lock(mutex_);
    rung_ = true;
    changed_.notify_one();
  }

  // Returns whether it rang.
  bool wait(double seconds, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const bool rung = changed_.wait_for(lock, stop, std::chrono::duration<double>(seconds), [&] { return rung_; });
    rung_ = false;
    return rung;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool rung_ = false;
};

}  // namespace lullwork
