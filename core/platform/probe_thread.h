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

struct Patience {
  // The caller normally waits this long for a result.
  std::chrono::milliseconds usual{150};
  // The first result may take longer, because the probe has to connect.
  std::chrono::milliseconds first{500};
  // The caller waits only this long for a probe that was late the last time.
  std::chrono::milliseconds after_delay{20};
  // The last result stands in for a late one until it is this old.
  std::chrono::milliseconds stale{3000};
};

// A default-constructed Result must mean "unknown".
template <class Probe, class Answer>
class ProbeThread {
 public:
  using Question = std::function<Answer(Probe&)>;

  // The probe is constructed, used and destroyed on its own thread.
  template <class... Arguments>
  explicit ProbeThread(const Patience& patience, const Arguments&... arguments)
      : patience_(patience), thread_([shared = shared_, arguments...] {
          {
            auto probe = Probe(arguments...);
            serve(*shared, probe);
          }
          const std::lock_guard lock(shared->mutex);
          shared->ended = true;
          shared->changed.notify_all();
        }) {}

  // A thread that is stuck is detached. That is safe, because the thread owns everything that it touches.
  ~ProbeThread() {
    std::unique_lock lock(shared_->mutex);
    shared_->ending = true;
    shared_->changed.notify_all();
    const Clock::time_point limit = shared_->busy() ? deadline_ : Clock::now() + patience_.first;
    const bool ended = shared_->changed.wait_until(lock, limit, [&] { return shared_->ended; });
    lock.unlock();
    ended ? thread_.join() : thread_.detach();
  }
  ProbeThread(const ProbeThread&) = delete;
  ProbeThread& operator=(const ProbeThread&) = delete;

  // Returns at once. If several tasks are submitted while the probe is busy, only the last one runs.
  void ask(Question question = &Probe::read) {
    const std::lock_guard lock(shared_->mutex);
    if (!shared_->busy()) {
      const auto wait = shared_->took > patience_.usual ? patience_.after_delay : patience_.usual;
      deadline_ = Clock::now() + (std::exchange(asked_, true) ? wait : patience_.first);
    }
    shared_->question = std::move(question);
    shared_->changed.notify_all();
  }

  // Waits until the submitted task is done or its timeout has passed.
  Answer answer() {
    std::unique_lock lock(shared_->mutex);
    const bool current = shared_->changed.wait_until(lock, deadline_, [&] { return !shared_->busy(); });
    return current || Clock::now() - shared_->answered < patience_.stale ? shared_->answer : Answer{};
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    Question question;
    bool reading = false;
    Answer answer{};
    Clock::time_point answered;
    Clock::duration took{};
    bool ending = false;
    bool ended = false;

    bool busy() const { return reading || question; }
  };

  static Answer put(const Question& question, Probe& probe) {
    try {
      return question(probe);
    } catch (const std::exception&) {
      return {};
    }
  }

  static void serve(Shared& shared, Probe& probe) {
    std::unique_lock lock(shared.mutex);
    while (true) {
      shared.changed.wait(lock, [&] { return shared.ending || shared.question; });
      if (shared.ending) return;
      const Question question = std::exchange(shared.question, nullptr);
      shared.reading = true;
      lock.unlock();
      const Clock::time_point started = Clock::now();
      Answer answer = put(question, probe);
      lock.lock();
      shared.reading = false;
      shared.answer = std::move(answer);
      shared.answered = Clock::now();
      shared.took = shared.answered - started;
      shared.changed.notify_all();
    }
  }

  Patience patience_;
  bool asked_ = false;
  Clock::time_point deadline_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::thread thread_;
};

}  // namespace lullwork
