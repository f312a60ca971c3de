// The projects that a volunteer has joined, and what its threads know of each.
#pragma once

#include "core/volunteer/cache/project_cache.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/known_project.h"
#include "core/volunteer/volunteer_view.h"
#include "core/volunteer/work/gpu_group.h"

namespace lullwork {

class ProjectClient;

// Any thread may call it. Reading never waits for the disk.
class Membership {
 public:
  Membership(const JoinedProject& joined, const Home& home, History& history);

  const Invite& invite() const { return invite_; }
  const PublicKey& key() const { return invite_.project_key; }
  ProjectCache& cache() { return cache_; }
  GpuGroup& crew() { return crew_; }
  KnownProject& known() const { return *known_; }
  // All of a membership's clients share what is known of the project.
  ProjectClient client(const TransportFactory& make_transport, std::stop_token stop = {}) const;
  // Stops when the volunteer leaves, or the project moves to another address.
  std::stop_token retired() const { return retirement_.get_token(); }
  void retire() { retirement_.request_stop(); }

  JoinedProject joined() const;
  ProjectView view() const;
  int64_t disk_bytes() const;

  void change(const std::function<void(JoinedProject&)>& edit);
  void note_status(const ProjectStatus& status);
  void note_leaderboard(const Leaderboard& leaderboard);
  void note_standing(const std::string& standing);
  void note_unreachable(const std::string& why);
  // After a unit or a file has come or gone.
  void take_stock();

  std::string problem_of(const std::string& device_key) const;
  void set_problem(const std::string& device_key, const std::string& problem);
  void clear_problems();

  // Redeems the invite's secret if one is waiting. Returns false if the project has turned the volunteer away.
  bool redeem_invite(ProjectClient& client, const SigningKey& identity);
  // A project that was restored may have forgotten the volunteer. Returns whether there is a secret to try.
  bool redeem_again();
  // It is a problem for every device.
  void turn_away(const std::string& reason);
  std::string why_turned_away() const;

  // Both hand out, once, units that an earlier process left.
  std::vector<HistoryEntry> adopt_units(const std::string& device_key);
  // Only unfinished ones. Any device can send a finished one, so those go to one of these devices.
  std::vector<HistoryEntry> units_without_device(const std::set<std::string>& device_keys);

 private:
  std::vector<HistoryEntry> take_left_behind(const std::function<bool(const HistoryEntry&)>& wanted);

  Invite invite_;
  History& history_;
  ProjectCache cache_;
  GpuGroup crew_;
  std::shared_ptr<KnownProject> known_;
  std::stop_source retirement_;
  // Held across the disk's waits, unlike `mutex_`.
  std::mutex saving_;
  mutable std::mutex mutex_;
  ProjectView view_;
  std::map<std::string, std::string> problems_;
  std::string why_turned_away_;
  // In memory only.
  std::string redeemed_secret_;
  std::vector<HistoryEntry> left_behind_;
};

using SharedMembership = std::shared_ptr<Membership>;

// Any thread may call it.
class Memberships {
 public:
  Memberships(const Home& home, History& history);

  // In the order joined.
  std::vector<SharedMembership> all() const;
  SharedMembership find(const PublicKey& key) const;

  // Both wait until no other thread uses the membership that they end, having called `wake_users`.
  void join(const Invite& invite, bool donating, const std::string& name, const std::function<void()>& wake_users);
  void leave(const PublicKey& key, const std::function<void()>& wake_users);

 private:
  // Returns the place that it had.
  size_t retire(const PublicKey& key, const std::function<void()>& wake_users);

  const Home& home_;
  History& history_;
  std::mutex changing_;
  mutable std::mutex mutex_;
  std::vector<SharedMembership> all_;
};

}  // namespace lullwork
