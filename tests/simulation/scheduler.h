// The Scheduler keeps simulated time. Each task has a thread, but only one task runs at a time, and their sleeps alone
// decide the order.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace lullwork {

class Scheduler {
 public:
  static bool is_in_task() { return own_task() != nullptr; }

  double now() const { return now_; }
  // The work must not throw.
  void spawn(std::function<void()> work);
  // Returns false if a stop cut the sleep short.
  bool sleep(double seconds, const std::stop_token& stop = {});
  // Runs the tasks until all of them have ended.
  void run();

 private:
  struct Task {
    double wakes_at = 0;
    bool ended = false;
    std::condition_variable turn;
    std::jthread thread;
  };

  static Task*& own_task();
  void pass_turn();
  void wait_for_turn(Task& task);

  double now_ = 0;
  std::mutex mutex_;
  std::condition_variable all_ended_;
  Task* running_ = nullptr;
  std::list<Task> tasks_;
};

}  // namespace lullwork
