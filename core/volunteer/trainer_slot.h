// A device's trainer, which is started when work needs it and ended to give the device back.
#pragma once

#include "core/volunteer/workshop.h"

namespace lullwork {

// For the device's own thread, but for is_running().
class TrainerSlot {
 public:
  TrainerSlot(Workshop& workshop, DeviceInfo device) : workshop_(workshop), device_(std::move(device)) {}

  // The trainer is killed when `permission` stops. A GPU that computes wrongly is Hopeless.
  Trainer& get(double pace, const std::stop_token& permission);
  void end();
  bool is_running() const { return running_; }
  // Since get() was last called, or mark_used().
  double unused_seconds() const { return unused_.seconds(); }
  void mark_used() { unused_ = {}; }

 private:
  int wanted_threads() const;

  Workshop& workshop_;
  DeviceInfo device_;
  std::optional<Trainer> trainer_;
  std::stop_token permission_;
  int threads_ = 0;
  bool checked_ = false;
  std::atomic<bool> running_ = false;
  Stopwatch unused_;
};

}  // namespace lullwork
