// Discovery does a window's errands on the web: it fetches project lists, joins what fits, and looks for a new version.
// It does each only once the user has asked for it.
#pragma once

#include <thread>

#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Any thread may use this class, and no call waits for the disk or the network.
class Discovery {
 public:
  struct Hooks {
    std::function<VolunteerView()> view;
    std::function<void(const ListedProject&)> join;
    std::function<bool()> may_use_network;
  };

  Discovery(VolunteerContext& volunteer, Hooks hooks) : volunteer_(volunteer), hooks_(std::move(hooks)) {}

  // The hooks may be called from this call on.
  void start();
  void describe(VolunteerView& view) const;
  void refresh_lists(ListRefresh which);
  // Call this after the settings have changed.
  void wake() { wake_signal_.notify(); }

 private:
  struct KnownList {
    ListView view;
    std::optional<Stopwatch> asked;
  };

  void run(const std::stop_token& stop);
  void update_list(const std::string& address, ListRefresh which, const std::stop_token& stop);
  void publish(const KnownList& list);
  void join_if_idle(const std::stop_token& stop);
  void look_for_new_version(const std::stop_token& stop);

  VolunteerContext& volunteer_;
  Hooks hooks_;
  WakeSignal wake_signal_;
  std::optional<Stopwatch> joined_;
  std::optional<Stopwatch> version_asked_;
  bool version_was_answered_ = false;

  // Only the thread writes the last two members, so it reads them without the mutex.
  mutable std::mutex mutex_;
  std::optional<ListRefresh> wanted_refresh_;
  std::map<std::string, KnownList> lists_;
  std::string newer_version_;
  std::jthread thread_;
};

}  // namespace lullwork
