// The Supervisor polls the PC, asks the policy for each device's decision, and passes that to the device's worker. Its
// thread never waits for the network or for a write, since a game may start at any moment.
#pragma once

#include "core/volunteer/policy/device_detector.h"
#include "core/volunteer/policy/manual_starts.h"
#include "core/volunteer/work/device_worker.h"

namespace lullwork {

// Any thread may use the Supervisor.
class Supervisor {
 public:
  // After each poll, `allow_sharing` is told whether the PC may serve peers. It must not block.
  Supervisor(VolunteerContext& volunteer, std::function<void(bool)> allow_sharing);
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  // Fills in the devices, and what follows from them for the PC and for the view's projects.
  void describe(VolunteerView& view) const;
  bool may_use_network() const { return may_use_network_; }
  // Large transfers also wait while the user has paused, and on battery.
  bool may_transfer() const { return may_transfer_; }
  void work_now_for(const PublicKey& project, bool wanted);
  // Call this after the settings or the projects have changed.
  void wake();

 private:
  struct Device {
    DeviceInfo info;
    // A device has no worker if it cannot train, or if --device names another.
    std::unique_ptr<DeviceWorker> worker;
    bool enabled = false;
    PolicyDecision decision{.pause_reason = PauseReason::no_project};
    GpuReading reading;
    // This is the uptime at which the device was last seen to have a trainer.
    double trained_at = -1e9;
    // The note is empty unless the card has been seen to report no temperature.
    std::string temperature_note;
  };

  void run(const std::stop_token& stop);
  void add_detected_devices();
  void detect_again_if_due(const PolicyInput& input);
  void update_why_no_gpu(const Preferences& preferences, std::vector<std::string>& log_lines);
  void settle_units_without_device(const std::set<std::string>& workers);
  // Returns whether the next poll should come soon.
  bool poll(PcWatcher& watcher);
  // Returns the part of the policy's input that is the same for all devices.
  PolicyInput shared_input(PcWatcher& watcher);
  // Returns whether the view has changed.
  bool record_idleness(const PolicyInput& input);
  std::vector<Gpu> system_gpus(const Preferences& preferences) const;
  // Returns whether the view has changed.
  bool apply_policy(Device& device, PolicyInput input, std::vector<std::string>& log_lines);
  static std::string temperature_note_of(const Device& device, const PolicyInput& input);
  // The CPU's decision stands for the whole PC, since a program that merely computes on one card does not affect it.
  const Device& cpu() const { return devices_.back(); }
  bool is_enabled(const DeviceInfo& device, const Preferences& preferences) const;
  std::set<PublicKey> started_projects(const DeviceInfo& device) const;
  // The caller of these two must hold `mutex_`.
  DonationView donation_to(const ProjectView& project, const Preferences& preferences) const;
  std::string why_unable(const Device& device, const ProjectView& project, const Preferences& preferences) const;

  VolunteerContext& volunteer_;
  std::function<void(bool)> allow_sharing_;
  Stopwatch uptime_;
  double last_poll_ = 0;
  DeviceDetector detector_{volunteer_.options};
  // This reason comes from the last detection, and ignores that the user may have switched an integrated GPU on.
  std::string why_no_default_gpu_;
  std::atomic<bool> may_use_network_ = false;
  std::atomic<bool> may_transfer_ = false;
  ManualStarts manual_starts_;
  // This is what `manual_starts_` had left at the last poll.
  std::map<PublicKey, int64_t> started_minutes_;

  // Only the supervisor's thread writes the members below, so it reads them without the mutex.
  mutable std::mutex mutex_;
  std::vector<Device> devices_;
  std::string why_no_gpu_;
  std::string idle_source_;
  DiskSpace disk_;
  int64_t idle_time_ = 0;
  bool user_is_away_ = false;
  bool ready_ = false;
  std::jthread thread_;
};

}  // namespace lullwork
