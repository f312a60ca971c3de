// A DeviceWorker is one device's thread. It follows the policy's latest decision, and divides the device's time among
// the projects.
#pragma once

#include <list>
#include <thread>

#include "core/volunteer/policy/fair_share_scheduler.h"
#include "core/volunteer/work/project_session.h"

namespace lullwork {

// Any thread may use a DeviceWorker.
class DeviceWorker {
 public:
  DeviceWorker(VolunteerContext& volunteer, const DeviceInfo& device);
  ~DeviceWorker() { request_stop(); }
  DeviceWorker(const DeviceWorker&) = delete;
  DeviceWorker& operator=(const DeviceWorker&) = delete;

  // A trainer that may no longer run has been killed when this returns.
  void apply(const PolicyDecision& decision, const DiskSpace& disk);
  // Call this after the settings or the projects have changed.
  void wake() { wake_signal_.notify(); }
  void request_stop();

  WorkStatus status() const;
  // Returns "" unless the project is known not to fit this device.
  std::string why_unfit_for(const PublicKey& project) const;
  bool holds_unit() const { return has_open_unit_ || status().unit.has_value(); }
  bool has_trainer() const { return device_.trainer.is_running(); }
  std::string fallback_sentence() const { return device_.trainer.fallback_sentence(); }

 private:
  void run(const std::stop_token& stop);
  void step(const std::stop_token& stop);
  void close_retired_sessions();
  void open_sessions();
  bool work_for_next_project(const Permit& permit);
  void idle(const Permit& permit, const std::stop_token& stop);
  void update_unfit_projects(const Permit& permit);
  void free_memory();
  Permit permit() const;
  // Returns nothing if the project may no longer train. Otherwise the permit's token is stopped as soon as it may not.
  std::optional<Permit> permit_to_train(const PublicKey& project);
  void show(const WorkStatus& status);

  DeviceContext device_;
  std::list<ProjectSession> sessions_;
  const ProjectSession* active_session_ = nullptr;
  FairShareScheduler scheduler_;
  // True while the policy allows training, but the device cannot train for a reason that has already been logged.
  bool unable_ = false;
  bool holds_memory_ = false;
  std::atomic<bool> has_open_unit_ = false;

  mutable std::mutex mutex_;
  PolicyDecision decision_{.pause_reason = PauseReason::no_project};
  DiskSpace disk_;
  // The trainer works for this project, or last worked for it.
  PublicKey trained_project_;
  std::map<PublicKey, std::string> unfit_projects_;
  std::stop_source training_;
  std::stop_source uploading_;
  WorkStatus status_;
  WakeSignal wake_signal_;
  std::jthread thread_;
};

}  // namespace lullwork
