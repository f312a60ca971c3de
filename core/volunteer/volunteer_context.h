// What all the threads of a running volunteer share.
#pragma once

#include <atomic>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/signals.h"
#include "core/volunteer/history/usage_meter.h"
#include "core/volunteer/projects/membership.h"
#include "core/volunteer/settings/settings_file.h"
#include "core/volunteer/volunteer.h"

namespace lullwork {

// Any thread may use any member.
struct VolunteerContext {
  explicit VolunteerContext(VolunteerOptions given);
  ~VolunteerContext();
  VolunteerContext(const VolunteerContext&) = delete;
  VolunteerContext& operator=(const VolunteerContext&) = delete;

  void log(const std::string& line) const;
  // Whether the devices should work for it, leaving aside whether they can.
  bool is_wanted(const Membership& project) const;
  bool is_wanted(const Membership& project, const DeviceInfo& device) const;
  void lend_cpu_to(const PublicKey& project);
  // To a project that still wants it.
  bool is_cpu_lent() const;
  void note_history_changed();

  void configure_link();
  // It may take a second.
  void ask_system_for_proxy();
  // Through the same proxy and upload limit as the link, and into the same count of traffic.
  WebRoute web_route();

  const VolunteerOptions options;
  const Home home;
  const FolderLock lock;
  const SigningKey identity;
  SettingsFile settings;
  // Empty unless the history was damaged.
  const std::string history_problem;
  History history;
  UsageMeter usage;
  HomeLink link;
  const TransportFactory transports;
  Memberships projects;

  std::atomic<int64_t> history_revision = 0;
  std::atomic<bool> watched = false;
  // These wake the supervisor and the news.
  WakeSignal look_again;
  WakeSignal ask_for_news;

 private:
  // With `mutex_` held.
  std::string proxy_from(const Preferences& preferences) const;

  Log log_file_;
  mutable std::mutex mutex_;
  PublicKey cpu_lent_to_;
  std::string system_proxy_;
};

}  // namespace lullwork
