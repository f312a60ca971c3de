// All threads of a running volunteer share its VolunteerContext.
#pragma once

#include <atomic>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/signals.h"
#include "core/net/web_client.h"
#include "core/volunteer/history/usage_meter.h"
#include "core/volunteer/projects/memberships.h"
#include "core/volunteer/settings/settings_file.h"
#include "core/volunteer/volunteer.h"

namespace lullwork {

// Returns the proxy and the speed limits that the user has chosen.
NetworkSettings network_settings_of(const Preferences& preferences, const std::string& system_proxy);

// Any thread may use any member.
struct VolunteerContext {
  explicit VolunteerContext(VolunteerOptions given);
  ~VolunteerContext();
  VolunteerContext(const VolunteerContext&) = delete;
  VolunteerContext& operator=(const VolunteerContext&) = delete;

  void log(const std::string& line) const;
  // These two return whether the user wants work done for the project. They do not ask whether a device is able to.
  bool is_wanted(const Membership& project) const;
  bool is_wanted(const Membership& project, const DeviceInfo& device) const;
  void lend_cpu_to(const PublicKey& project);
  // Returns true if the CPU is lent to a project that is still wanted.
  bool is_cpu_lent() const;
  void announce_history_change();
  std::vector<KeptModelView> kept_models() const;
  // Reads the folder of kept models again.
  void refresh_kept_models();

  void configure_network();
  // This may take a second.
  void ask_system_for_proxy();
  // A WebClient with these options shares the proxy, the speed limits and the traffic count of `network`.
  WebClientOptions web_options();

  const VolunteerOptions options;
  const Home home;
  const FolderLock lock;
  const SigningKey identity;
  SettingsFile settings;
  // This is empty unless the history was damaged.
  const std::string history_problem;
  History history;
  UsageMeter usage;
  NetworkAccess network;
  const TransportFactory transports;
  Memberships projects;
  FinishedProjects finished_projects;

  std::atomic<int64_t> history_revision = 0;
  std::atomic<bool> watched = false;
  std::atomic<bool> is_hosting = false;
  WakeSignal wake_supervisor;
  WakeSignal wake_status_poller;

 private:
  Log log_file_;
  mutable std::mutex mutex_;
  PublicKey cpu_lent_to_;
  std::string system_proxy_;
  std::vector<KeptModelView> kept_models_;
};

}  // namespace lullwork
