// A device's trainer, which is started when work needs it and ended to give the device back.
#pragma once

#include <cmath>

#include "core/runner/fallbacks.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// For the device's own thread, but for is_running() and fallback_sentence().
class TrainerSlot {
 public:
  TrainerSlot(VolunteerContext& workshop, const DeviceInfo& device)
      : workshop_(workshop), device_name_(device.name), fallbacks_(device.name, device.for_trainer()) {}

  // The trainer is killed when `permission` stops. It runs the self-test if that is due, and a device that fails in
  // every mode is Hopeless. The memory budget applies to a trainer that this call starts.
  Trainer& get(double pace, int64_t memory_budget, const std::stop_token& permission);
  // Replaces the trainer that get() has just returned, for a referee's second replay. The next get() undoes it.
  Trainer& restart_in_other_precision();
  void set_pace(double pace) {
    if (trainer_) trainer_->set_pace(pace);
  }
  void end();
  bool is_running() const { return running_; }
  // Since get() was last called, or mark_used().
  double unused_seconds() const { return unused_.seconds(); }
  void mark_used() { unused_ = {}; }

  void note_work(double seconds) { untested_seconds_ += seconds; }
  bool self_test_is_due() const { return untested_seconds_ >= workshop_.options.self_test_seconds; }
  // A device that is lost again and again, with no finished work in between, goes on in a slower mode.
  void note_lost_device(const std::string& cause);
  // The next get() runs the self-test.
  void doubt_device() { untested_seconds_ = HUGE_VAL; }
  void note_finished_work() { losses_ = 0; }
  // Says which slower mode the device has fallen back to. It is empty if there is none.
  std::string fallback_sentence() const;

 private:
  Trainer& start(const TrainerOptions& options);
  Trainer& start_untested(const TrainerOptions& options);
  Trainer& start_tested(const TrainerOptions& options);
  void tell_of_fallback(const TrainerReady& ready);
  int wanted_threads() const;

  VolunteerContext& workshop_;
  std::string device_name_;
  Fallbacks fallbacks_;
  std::optional<Trainer> trainer_;
  std::stop_token permission_;
  int threads_ = 0;
  TrainerOptions started_with_;
  bool is_in_other_precision_ = false;
  // Of work since the last self-test that it passed.
  double untested_seconds_ = HUGE_VAL;
  int losses_ = 0;
  std::atomic<bool> running_ = false;
  Stopwatch unused_;

  mutable std::mutex mutex_;
  std::string fallback_sentence_;
};

}  // namespace lullwork
