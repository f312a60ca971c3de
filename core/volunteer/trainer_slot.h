// A device's trainer, which is started when work needs it and ended to give the device back.
#pragma once

#include <cmath>

#include "core/volunteer/workshop.h"

namespace lullwork {

// For the device's own thread, but for is_running().
class TrainerSlot {
 public:
  TrainerSlot(Workshop& workshop, DeviceInfo device) : workshop_(workshop), device_(std::move(device)) {}

  // The trainer is killed when `permission` stops. It runs the self-test if that is due, and a device that computes
  // wrongly even in fp32 is Hopeless.
  Trainer& get(double pace, const std::stop_token& permission);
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
  // Empty unless the device has fallen back to fp32.
  std::string fallback_sentence() const;

 private:
  Trainer& start(const TrainerOptions& options);
  Trainer& start_tested(TrainerOptions options);
  int wanted_threads() const;

  Workshop& workshop_;
  DeviceInfo device_;
  std::optional<Trainer> trainer_;
  std::stop_token permission_;
  int threads_ = 0;
  // Of work since the last self-test that it passed.
  double untested_seconds_ = HUGE_VAL;
  // Empty unless it has fallen back to fp32.
  std::string failed_precision_;
  std::atomic<bool> running_ = false;
  Stopwatch unused_;
};

}  // namespace lullwork
