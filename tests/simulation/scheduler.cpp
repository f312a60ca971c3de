#include "tests/simulation/scheduler.h"

#include <algorithm>

namespace lullwork {

Scheduler::Task*& Scheduler::own_task() {
  thread_local Task* task = nullptr;
  return task;
}

void Scheduler::spawn(std::function<void()> work) {
  Task& task = tasks_.emplace_back();
  task.wakes_at = now_;
  task.thread = std::jthread([this, &task, body = std::move(work)]() mutable {
    own_task() = &task;
    wait_for_turn(task);
    body();
    body = nullptr;
    task.ended = true;
    pass_turn();
  });
}

bool Scheduler::sleep(double seconds, const std::stop_token& stop) {
  Task& task = *own_task();
  task.wakes_at = now_ + std::max(0.0, seconds);
  const std::stop_callback wake(stop, [&] { task.wakes_at = now_; });
  pass_turn();
  wait_for_turn(task);
  return !stop.stop_requested();
}

void Scheduler::run() {
  pass_turn();
  std::unique_lock lock(mutex_);
  all_ended_.wait(lock, [&] { return running_ == nullptr; });
  lock.unlock();
  tasks_.clear();
}

void Scheduler::pass_turn() {
  Task* next = nullptr;
  for (Task& task : tasks_) {
    if (!task.ended && (next == nullptr || task.wakes_at < next->wakes_at)) next = &task;
  }
  if (next != nullptr) now_ = next->wakes_at;
  std::unique_lock lock(mutex_);
  running_ = next;
  lock.unlock();
  (next == nullptr ? all_ended_ : next->turn).notify_one();
}

void Scheduler::wait_for_turn(Task& task) {
  std::unique_lock lock(mutex_);
  task.turn.wait(lock, [&] { return running_ == &task; });
}

}  // namespace lullwork
