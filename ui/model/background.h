// Runs work that may wait on other threads, and brings its result back to the window's thread.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <type_traits>

namespace lullwork {

using OnFailure = std::function<void(const QString& cause)>;

class Background : public QObject {
 public:
  // With one thread, work is done in the order given.
  explicit Background(int threads = 1);
  ~Background() override { wait(); }

  // Calls `done` with what `work` returns, or `failed` with what it throws. Neither is called once the receiver is
  // gone, nor for work that was stopped on request.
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

  // Any thread but its own may call it.
  void wait() { pool_.waitForDone(); }

 private:
  using Reply = std::function<void()>;

  void post(QObject* receiver, std::function<Reply()> work, OnFailure failed);

  QThreadPool pool_;
};

}  // namespace lullwork
