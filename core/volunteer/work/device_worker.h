// The thread of one device. It obeys the latest verdict, and takes turns among the projects.
#pragma once

#include "core/volunteer/policy/time_shares.h"
#include "core/volunteer/work/project_session.h"

namespace lullwork {

// Any thread may call it.
class DeviceWorker {
 public:
  DeviceWorker(VolunteerContext& workshop, const DeviceInfo& device);
  ~DeviceWorker() { ask_to_leave(); }
  DeviceWorker(const DeviceWorker&) = delete;
  DeviceWorker& operator=(const DeviceWorker&) = delete;

  // A trainer that may no longer run has been killed when this returns.
  void obey(const Verdict& verdict, const DiskSpace& disk);
  // The settings or the projects have changed.
  void wake() { bell_.ring(); }
  void ask_to_leave();

  WorkStatus status() const;
  // Empty unless the project is known not to fit this device.
  std::string why_unfit_for(const PublicKey& project) const;
  bool holds_unit() const { return has_open_unit_ || status().unit.has_value(); }
  bool has_trainer() const { return bench_.trainer.is_running(); }
  std::string fallback_sentence() const { return bench_.trainer.fallback_sentence(); }

 private:
  void run(const std::stop_token& stop);
  void take_turn(const std::stop_token& stop);
  void drop_retired_seats();
  void seat_projects();
  bool work_for_next_project(const Permit& permit);
  void rest(const Permit& permit, const std::stop_token& stop);
  void note_unfit_projects(const Permit& permit);
  void free_memory();
  Permit permit() const;
  // Nothing if the verdict has changed meanwhile. Otherwise its token stops as soon as this project may not train.
  std::optional<Permit> permit_to_train(const PublicKey& project);
  void show(const WorkStatus& status);

  DeviceContext bench_;
  std::list<ProjectSession> seats_;
  const ProjectSession* acting_ = nullptr;
  TimeShares shares_;
  bool unable_ = false;
  bool holds_memory_ = false;
  std::atomic<bool> has_open_unit_ = false;

  mutable std::mutex mutex_;
  Verdict verdict_{.hold = PauseReason::no_project};
  DiskSpace disk_;
  // The project that the trainer works for, or last worked for.
  PublicKey trained_project_;
  std::map<PublicKey, std::string> unfit_projects_;
  std::stop_source training_;
  std::stop_source uploading_;
  WorkStatus status_;
  WakeSignal bell_;
  std::jthread thread_;
};

}  // namespace lullwork
