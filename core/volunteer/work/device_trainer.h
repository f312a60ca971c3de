// A DeviceTrainer starts one device's trainer when work needs it, tests the device regularly, and falls back to slower
// modes. Ending the trainer gives the device back to the user.
#pragma once

#include <atomic>
#include <cmath>
#include <mutex>

#include "core/runner/fallbacks.h"
#include "core/runner/lazy_trainer.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Any thread may call is_running() and fallback_sentence(). Only the device's own thread may call the rest.
class DeviceTrainer {
 public:
  DeviceTrainer(VolunteerContext& volunteer, const DeviceInfo& device)
      : volunteer_(volunteer),
        device_name_(device.name),
        is_gpu_(device.gpu),
        fallbacks_(device.name, device.trainer_devices()) {}

  // Runs the self-test if that is due, and throws FatalProjectError if the device fails it in every mode. The trainer
  // is killed when `permission` is stopped. The memory budget applies only to a trainer that this call starts.
  Trainer& get(double pace, int64_t memory_budget, const std::stop_token& permission);
  // Replaces the trainer that get() has just returned, for a referee's second replay. The next get() undoes that.
  Trainer& restart_in_other_precision();
  void set_pace(double pace);
  void end();
  bool is_running() const { return running_; }
  // Idle time counts from the last call of get() or mark_used().
  double idle_seconds() const { return trainer_.idle_seconds(); }
  void mark_used() { trainer_.mark_used(); }

  void record_work(double seconds) { untested_seconds_ += seconds; }
  bool self_test_is_due() const { return untested_seconds_ >= volunteer_.options.self_test_seconds; }
  // Makes the next get() run the self-test.
  void require_self_test() { untested_seconds_ = HUGE_VAL; }
  // A device that is lost again and again, with no finished work in between, falls back to a slower mode.
  void record_lost_device(const std::string& cause);
  void record_finished_work() { losses_ = 0; }
  // Says which slower mode the device has fallen back to. Returns "" if there is none.
  std::string fallback_sentence() const;

 private:
  Trainer& start(const TrainerOptions& options);
  Trainer& start_untested(const TrainerOptions& options);
  Trainer& start_tested(const TrainerOptions& options);
  void report_fallback(const TrainerReady& ready);
  int wanted_threads() const;

  VolunteerContext& volunteer_;
  std::string device_name_;
  bool is_gpu_;
  Fallbacks fallbacks_;
  LazyTrainer trainer_;
  std::stop_token permission_;
  int threads_ = 0;
  double memory_limit_gb_ = 0;
  // These are the latest trainer's options, as they were before VolunteerEdges::adapt_trainer changed them.
  TrainerOptions started_with_;
  bool is_in_other_precision_ = false;
  // The device has worked for this long since it last passed its self-test.
  double untested_seconds_ = HUGE_VAL;
  int losses_ = 0;
  std::atomic<bool> running_ = false;

  mutable std::mutex mutex_;
  std::string fallback_sentence_;
};

}  // namespace lullwork
