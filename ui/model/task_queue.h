// A TaskQueue runs blocking work on other threads, and delivers each result on the window's thread.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <type_traits>

namespace lullwork {

using OnFailure = std::function<void(const QString& cause)>;

class TaskQueue : public QObject {
 public:
  // A queue with one thread runs its tasks in the order in which they were added.
  explicit TaskQueue(int threads = 1);
  ~TaskQueue() override { wait(); }

  // Calls `done` with what `work` returns, or `failed` with the message of what it throws. Neither is called if the
  // receiver has been destroyed, or if the work throws Stopped.
  template <class Work, class Done>
  void run(QObject* receiver, Work work, Done done, OnFailure failed) {
    post(
        receiver,
        [work = std::move(work), done = std::move(done)]() mutable -> Reply {
          if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
            work();
            return done;
          } else {
            return [done, result = work()] { done(result); };
          }
        },
        std::move(failed));
  }

  // Waits for all tasks. Any thread except the queue's own may call it.
  void wait() { pool_.waitForDone(); }

 private:
  using Reply = std::function<void()>;

  void post(QObject* receiver, std::function<Reply()> work, OnFailure failed);

  QThreadPool pool_;
};

}  // namespace lullwork
