// A Membership is one project that the volunteer has joined, with all that the volunteer's threads know about it.
#pragma once

#include "core/volunteer/cache/project_cache.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/known_project.h"
#include "core/volunteer/volunteer_view.h"
#include "core/volunteer/work/gpu_group.h"

namespace lullwork {

class ProjectClient;

// Any thread may use a Membership. Reading from it never waits for the disk.
class Membership {
 public:
  Membership(const JoinedProject& joined, const Home& home, History& history);

  const Invite& invite() const { return invite_; }
  const PublicKey& key() const { return invite_.project_key; }
  bool is_practice() const { return is_practice_; }
  ProjectCache& cache() { return cache_; }
  GpuGroup& gpu_group() { return gpu_group_; }
  KnownProject& known() const { return *known_; }
  // All clients of one membership share its KnownProject. The practice project's clients use no proxy, limit or count.
  ProjectClient client(const TransportFactory& make_transport, std::stop_token stop = {}) const;
  // This token is stopped when the volunteer leaves the project, or the project moves to another address.
  std::stop_token retired() const { return retirement_.get_token(); }
  void retire() { retirement_.request_stop(); }

  JoinedProject joined() const;
  ProjectView view() const;
  int64_t disk_bytes() const;

  void change(const std::function<void(JoinedProject&)>& edit);
  void record_status(const ProjectStatus& status);
  // A unit's round shows how far the project is, before the next status does.
  void record_open_round(int64_t round);
  void record_icon(const std::string& icon);
  void record_leaderboard(const Leaderboard& leaderboard);
  void record_standing(Standing standing);
  void record_unreachable(const std::string& why);
  // Counts the view's units, tokens and bytes again. Call this after a unit or a file has come or gone.
  void refresh_totals();
  // Deletes the cached inputs that no device holds, when the project has finished or gone dormant.
  void drop_inputs();

  // A problem stops one device's work for the project until the user tries again.
  std::string problem_of(const std::string& device_key) const;
  void set_problem(const std::string& device_key, const std::string& problem, const std::string& summary = "");
  void clear_problems();

  // Redeems the invite's secret if one is waiting. Returns false if the project does not admit the volunteer.
  bool redeem_invite(ProjectClient& client, const SigningKey& identity);
  // A project that was restored from a backup may have forgotten the volunteer. This makes the next redeem_invite()
  // send the last secret again, and returns whether there is one.
  bool redeem_again();
  // Not being admitted is a problem for every device.
  void record_not_admitted(const std::string& reason);
  std::string why_not_admitted() const;

  // These two hand out the units that an earlier process left, each of them once.
  std::vector<HistoryEntry> adopt_units(const std::string& device_key);
  // Returns only unfinished units. Any device can send a finished one, so those are reassigned to one of these devices.
  std::vector<HistoryEntry> units_without_device(const std::set<std::string>& device_keys);

  // While this is set, a finished project's inputs stay, because its model can be computed from them.
  std::atomic<bool> awaits_model_copy = false;

 private:
  std::vector<HistoryEntry> take_unadopted_units(const std::function<bool(const HistoryEntry&)>& wanted);

  Invite invite_;
  bool is_practice_;
  History& history_;
  ProjectCache cache_;
  GpuGroup gpu_group_;
  std::shared_ptr<KnownProject> known_;
  std::stop_source retirement_;
  // Unlike `mutex_`, this mutex is held while the disk is used.
  std::mutex saving_;
  mutable std::mutex mutex_;
  ProjectView view_;
  // Each device's problem is followed by its summary.
  std::map<std::string, std::pair<std::string, std::string>> problems_;
  std::string why_not_admitted_;
  // A secret that has been redeemed is kept only in memory.
  std::string redeemed_secret_;
  std::vector<HistoryEntry> unadopted_units_;
};

using SharedMembership = std::shared_ptr<Membership>;

}  // namespace lullwork
