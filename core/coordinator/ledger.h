// The project's books in SQLite: leases, credit, profiles, lines of weights, and the method's state.
#pragma once

#include <set>

#include "core/methods/method.h"
#include "core/models/costs.h"
#include "core/protocol/people_messages.h"
#include "core/storage/database.h"

namespace lullwork {

struct ProjectRecord {
  int64_t epoch = 0;
  int64_t sequence = 0;
  // Empty until the project is first served.
  std::string method_state;
  double clock = 0;
  Progress progress;
};

enum class LeaseState : uint8_t {
  active,
  // Timed out, handed back or withdrawn. A result may still come, and earns.
  ended,
  accepted,
  rejected
};

struct Lease {
  int64_t unit = 0;
  std::string volunteer;
  std::string device;
  int64_t round = 0;
  int64_t tokens = 0;
  Job job;
  LeaseState state = LeaseState::active;
  double deadline = 0;
  double ceiling = 0;
  int64_t progress = 0;
  // Signed envelopes, once it is accepted.
  std::string result;
  std::string receipt;
  // Why it ended or was rejected.
  std::string reason;
};

struct Person {
  std::string key;
  // The first digits of the key, for one who gave no name.
  std::string name;
  std::string team;
  int64_t units = 0;
  int64_t earned_tokens = 0;
  // In units that are out now.
  int64_t pending_tokens = 0;
  bool blocked = false;
};

struct QueuedJob {
  int64_t id = 0;
  OwnerJob work;
};

struct Traffic {
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;
  int64_t rejected = 0;

  bool operator==(const Traffic&) const = default;
};

class Ledger {
 public:
  explicit Ledger(const Path& path);
  Transaction transaction() { return Transaction(database_); }

  ProjectRecord project() const;
  void save_method_state(const std::string& state);
  void save_clock(double now);
  void save_progress(const Progress& progress, double now);
  void save_sample(const std::string& text);
  void advance_sequence();
  void add_traffic(const Traffic& traffic);

  int64_t next_unit_id() const;
  void add_lease(const Lease& lease);
  void update_lease(const Lease& lease);
  std::optional<Lease> find_lease(int64_t unit) const;
  std::optional<int64_t> active_unit(const std::string& volunteer, const std::string& device) const;
  std::set<int64_t> active_units() const;
  std::vector<int64_t> overdue_units(double now) const;
  void extend_active_leases(double deadline);

  void credit(const std::string& volunteer, int64_t tokens);
  // Nothing for a volunteer that never had a unit, and revision 0 for one that sent none.
  std::optional<Profile> profile_of(const std::string& volunteer) const;
  // A volunteer's tokens go with it to another team.
  void save_profile(const std::string& volunteer, const Profile& profile);
  Leaderboard leaderboard(const std::string& volunteer) const;

  // All who ever had a unit, most tokens first.
  std::vector<Person> people() const;

  void queue_job(const OwnerJob& work);
  std::optional<QueuedJob> first_job() const;
  void remove_job(int64_t id);

  void set_head(const std::string& line, const BlobRef& head, const std::vector<BlobRef>& base,
                const std::optional<BlobRef>& update);
  // The line that was published first is the project's model.
  std::vector<Line> lines() const;
  // Every update of the line, oldest first.
  std::vector<ChainLink> updates(const std::string& line) const;
  void add_measurement(const Measurement& measurement);

  // Only published blobs are served: held-out text and results stay with the owner.
  void publish_blob(const std::string& hash);
  void unpublish_blob(const std::string& hash);
  bool is_published(const std::string& hash) const;

  // Fills in the state, the counts, the loss curve, the costs and the sample.
  ProjectStatus status(ProjectStatus description, const Workload& workload);

 private:
  std::vector<ChainLink> chain_of(const Line& line) const;
  std::vector<LossPoint> curve() const;
  std::optional<double> recent_round_seconds() const;
  void credit_team(const std::string& team, int64_t tokens);

  Database database_;
};

}  // namespace lullwork
