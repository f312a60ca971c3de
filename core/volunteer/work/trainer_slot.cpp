#include "core/volunteer/work/trainer_slot.h"

#include <utility>

#include "core/base/process/this_process.h"
#include "core/base/text/translation.h"
#include "core/jobs/comparison.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

constexpr int losses_before_fallback = 3;

}  // namespace

Trainer& TrainerSlot::get(double pace, int64_t memory_budget, const std::stop_token& permission) {
  mark_used();
  if (std::exchange(is_in_other_precision_, false)) end();
  if (trainer_ && !permission_.stop_requested() && threads_ == wanted_threads() && !self_test_is_due()) {
    trainer_->set_pace(pace);
    return *trainer_;
  }
  end();
  if (permission.stop_requested()) throw Stopped();
  permission_ = permission;
  threads_ = wanted_threads();
  running_ = true;
  // The supervisor looks more often while there is a trainer to end.
  workshop_.look_again.ring();
  const TrainerOptions options{.threads = threads_, .pace = pace, .background = true, .memory_budget = memory_budget};
  Trainer& trainer = self_test_is_due() ? start_tested(options) : start_untested(options);
  tell_of_fallback(trainer.ready());
  return trainer;
}

Trainer& TrainerSlot::restart_in_other_precision() {
  TrainerOptions options = started_with_;
  options.precision = second_replay_precision(trainer_ ? trainer_->ready().precision : "");
  // A faulty second replay would make the honest spread look wide.
  options.check = !options.device.is_cpu();
  is_in_other_precision_ = true;
  Trainer& trainer = start(options);
  if (const std::string& fault = trainer.ready().fault; !fault.empty()) {
    throw Error(translate("work", "The {} cannot check a result, because it failed its self-test in {} ({}).")
                    .with(device_name_, options.precision, fault));
  }
  return trainer;
}

Trainer& TrainerSlot::start(const TrainerOptions& options) {
  started_with_ = options;
  return trainer_.emplace(workshop_.options.edges.adapt_trainer(options), permission_);
}

// A Vulkan trainer tries its shaders at every start, so it can fail or crash although no self-test was asked for.
Trainer& TrainerSlot::start_untested(const TrainerOptions& options) {
  try {
    Trainer& trainer = start(fallbacks_.applied_to(options));
    if (trainer.ready().fault.empty()) return trainer;
  } catch (const TrainerCrashed& crash) {
    workshop_.log(crash.what());
  }
  untested_seconds_ = HUGE_VAL;
  return start_tested(options);
}

Trainer& TrainerSlot::start_tested(const TrainerOptions& options) {
  try {
    Trainer& trainer =
        fallbacks_.start_tested(options, [this](const TrainerOptions& mode) -> Trainer& { return start(mode); });
    untested_seconds_ = 0;
    return trainer;
  } catch (const SelfTestFailed& failure) {
    tell_of_fallback({});
    throw FatalProjectError(translate("work",
                             "The {} failed its self-test ({}), so none of its work is sent. An overclock, an "
                             "undervolt or a faulty driver is the usual cause.")
                       .with(device_name_, std::string(failure.what())));
  }
}

void TrainerSlot::note_lost_device(const std::string& cause) {
  if (++losses_ % losses_before_fallback != 0) return;
  fallbacks_.step_down(cause);
  untested_seconds_ = HUGE_VAL;
}

void TrainerSlot::tell_of_fallback(const TrainerReady& ready) {
  const std::string sentence(trimmed(fallbacks_.sentence() + " " + ready.fallback));
  std::unique_lock lock(mutex_);
  const bool is_new = std::exchange(fallback_sentence_, sentence) != sentence;
  lock.unlock();
  if (is_new && !sentence.empty()) workshop_.log(sentence);
}

std::string TrainerSlot::fallback_sentence() const {
  const std::scoped_lock lock(mutex_);
  return fallback_sentence_;
}

void TrainerSlot::end() {
  trainer_.reset();
  running_ = false;
}

int TrainerSlot::wanted_threads() const {
  if (workshop_.options.overrides.threads > 0) return workshop_.options.overrides.threads;
  const auto chosen = static_cast<int>(workshop_.settings.current().cpu_threads);
  return chosen > 0 ? std::min(chosen, usable_cores()) : std::max(1, usable_cores() / 2);
}

}  // namespace lullwork
