// These classes let one thread stop or wake another.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace lullwork {

// A CombinedStop's token is stopped as soon as either of two other tokens is.
class CombinedStop {
 public:
  CombinedStop(const std::stop_token& first, const std::stop_token& second)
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

// A WakeSignal wakes one waiting thread. A notification that comes before the wait is not lost.
class WakeSignal {
 public:
  void notify() {
    const std::scoped_lock lock(mutex_);
    notified_ = true;
    changed_.notify_one();
  }

  // Returns true if the signal was notified, and false after a timeout or a stop.
  bool wait(double seconds, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const bool notified =
        changed_.wait_for(lock, stop, std::chrono::duration<double>(seconds), [&] { return notified_; });
    notified_ = false;
    return notified;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool notified_ = false;
};

}  // namespace lullwork
