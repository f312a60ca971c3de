#include "core/volunteer/work/device_trainer.h"

#include <utility>

#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {

constexpr int losses_before_fallback = 3;

}  // namespace

Trainer& DeviceTrainer::get(double pace, int64_t memory_budget, const std::stop_token& permission) {
  mark_used();
  if (std::exchange(is_in_other_precision_, false)) end();
  // Only a new trainer follows a new limit.
  if (const double limit = volunteer_.settings.current().gpu_memory_gb; std::exchange(memory_limit_gb_, limit) != limit)
    end();
  // The budget may be older than the limit, since a download can lie between them.
  if (const int64_t limit = std::llround(memory_limit_gb_ * 1e9); is_gpu_ && limit > 0)
    memory_budget = memory_budget > 0 ? std::min(memory_budget, limit) : limit;
  if (Trainer* const running = trainer_.running();
      running != nullptr && !permission_.stop_requested() && threads_ == wanted_threads() && !self_test_is_due()) {
    running->set_pace(pace);
    return *running;
  }
  end();
  if (permission.stop_requested()) throw Stopped();
  permission_ = permission;
  threads_ = wanted_threads();
  running_ = true;
  // The supervisor polls more often while there is a trainer that it may have to end.
  volunteer_.wake_supervisor.notify();
  const TrainerOptions options{.threads = threads_, .pace = pace, .background = true, .memory_budget = memory_budget};
  Trainer& trainer = self_test_is_due() ? start_tested(options) : start_untested(options);
  report_fallback(trainer.ready());
  return trainer;
}

Trainer& DeviceTrainer::restart_in_other_precision() {
  const Trainer* const first = trainer_.running();
  const TrainerOptions options = second_replay_options(started_with_, first != nullptr ? first->ready().precision : "");
  is_in_other_precision_ = true;
  Trainer& trainer = start(options);
  if (const std::string& fault = trainer.ready().fault; !fault.empty()) {
    throw Error(translate("work", "The {} cannot check a result, because it failed its self-test in {} ({}).")
                    .with(device_name_, options.precision, fault));
  }
  return trainer;
}

Trainer& DeviceTrainer::start(const TrainerOptions& options) {
  started_with_ = options;
  return trainer_.restart(volunteer_.options.edges.adapt_trainer(options), permission_);
}

// A Vulkan trainer tries its shaders at every start, so it can fail or crash although no self-test was asked for.
Trainer& DeviceTrainer::start_untested(const TrainerOptions& options) {
  try {
    Trainer& trainer = start(fallbacks_.applied_to(options));
    if (trainer.ready().fault.empty()) return trainer;
  } catch (const TrainerCrashed& crash) {
    volunteer_.log(crash.what());
  }
  require_self_test();
  return start_tested(options);
}

Trainer& DeviceTrainer::start_tested(const TrainerOptions& options) {
  try {
    Trainer& trainer =
        fallbacks_.start_tested(options, [this](const TrainerOptions& mode) -> Trainer& { return start(mode); });
    untested_seconds_ = 0;
    return trainer;
  } catch (const SelfTestFailed& failure) {
    report_fallback({});
    throw FatalProjectError(translate("work",
                                      "The {} failed its self-test ({}), so none of its work is sent. An overclock, an "
                                      "undervolt or a faulty driver is the usual cause.")
                                .with(device_name_, std::string(failure.what())));
  }
}

void DeviceTrainer::record_lost_device(const std::string& cause) {
  if (++losses_ % losses_before_fallback != 0) return;
  fallbacks_.step_down(cause);
  require_self_test();
}

void DeviceTrainer::report_fallback(const TrainerReady& ready) {
  const std::string sentence(trimmed(fallbacks_.sentence() + " " + ready.fallback));
  std::unique_lock lock(mutex_);
  const bool is_new = std::exchange(fallback_sentence_, sentence) != sentence;
  lock.unlock();
  if (is_new && !sentence.empty()) volunteer_.log(sentence);
}

std::string DeviceTrainer::fallback_sentence() const {
  const std::scoped_lock lock(mutex_);
  return fallback_sentence_;
}

void DeviceTrainer::set_pace(double pace) {
  if (Trainer* const running = trainer_.running()) running->set_pace(pace);
}

void DeviceTrainer::end() {
  trainer_.end();
  running_ = false;
}

int DeviceTrainer::wanted_threads() const {
  if (volunteer_.options.overrides.threads > 0) return volunteer_.options.overrides.threads;
  const auto chosen = static_cast<int>(volunteer_.settings.current().cpu_threads);
  return chosen > 0 ? std::min(chosen, usable_cores()) : std::max(1, usable_cores() / 2);
}

}  // namespace lullwork
