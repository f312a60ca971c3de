// Looks at the PC, has the policy decide for each device, and tells that device's worker. Its thread waits for neither
// the network nor a write, since a game may start at any moment.
#pragma once

#include <future>

#include "core/volunteer/policy/started_projects.h"
#include "core/volunteer/work/device_worker.h"

namespace lullwork {

// Any thread may call it.
class Supervisor {
 public:
  explicit Supervisor(VolunteerContext& workshop);
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  // Fills in the devices, and what follows from them for the PC and for the view's projects.
  void describe(VolunteerView& view) const;
  bool may_use_network() const { return may_use_network_; }
  void work_now_for(const PublicKey& project, bool wanted);
  // The settings or the projects have changed.
  void wake();

 private:
  struct Device {
    DeviceInfo info;
    // None for a device that cannot train, or that this run leaves alone.
    std::unique_ptr<DeviceWorker> worker;
    bool enabled = false;
    Verdict verdict{.hold = PauseReason::no_project};
    GpuReading reading;
    double trained_at = -1e9;
    // Empty unless the card has been seen to give no temperature.
    std::string temperature_note;
  };
  struct Detection {
    std::vector<DeviceInfo> devices;
    std::string why_no_gpu;
    // The PC has a graphics card, and its driver may only have been late.
    bool is_worth_repeating = false;
  };

  void run(const std::stop_token& stop);
  void start_detection();
  void take_detection();
  void detect_again_if_due(const Situation& situation);
  void update_why_no_gpu(const Preferences& preferences, std::vector<std::string>& log_lines);
  void settle_units_without_device(const std::set<std::string>& workers);
  // Returns whether the next look should come soon.
  bool look(PcWatcher& watcher);
  Situation shared_situation(PcWatcher& watcher);
  std::vector<Gpu> system_gpus(const Preferences& preferences) const;
  bool judge(Device& device, Situation situation, std::vector<std::string>& log_lines);
  static std::string temperature_note_of(const Device& device, const Situation& situation);
  // Its verdict stands for the whole PC, since what merely computes on one card does not touch it.
  const Device& cpu() const { return devices_.back(); }
  bool is_enabled(const DeviceInfo& device, const Preferences& preferences) const;
  // These two need `mutex_` held.
  DonationView donation_to(const ProjectView& project, const Preferences& preferences) const;
  std::string why_unable(const Device& device, const ProjectView& project, const Preferences& preferences) const;
  std::set<PublicKey> started_projects(const DeviceInfo& device) const;

  VolunteerContext& workshop_;
  Stopwatch uptime_;
  double last_look_ = 0;
  std::future<Detection> detection_;
  double next_detection_ = 0;
  // When to look for GPUs again although no reading has shown a new one.
  std::optional<double> next_repetition_;
  // As the last detection gave it, before the user's choice of an integrated GPU is taken into account.
  std::string why_no_default_gpu_;
  std::atomic<bool> may_use_network_ = false;
  StartedProjects started_;
  // As the last look found them.
  std::map<PublicKey, int64_t> started_minutes_;

  // Only the supervisor's thread writes these.
  mutable std::mutex mutex_;
  std::vector<Device> devices_;
  std::string why_no_gpu_;
  std::string idle_source_;
  DiskSpace disk_;
  bool ready_ = false;
  std::jthread thread_;
};

}  // namespace lullwork
