// The project's books in SQLite: leases, credit, profiles, lines of weights, and the method's state.
#pragma once

#include <set>

#include "core/coordinator/health/health_ledger.h"
#include "core/coordinator/ledger/blob_ledger.h"
#include "core/coordinator/ledger/curve_ledger.h"
#include "core/coordinator/seating.h"
#include "core/coordinator/trust/trust_ledger.h"
#include "core/methods/method.h"
#include "core/models/recipes/costs.h"
#include "core/protocol/messages/admin_values.h"
#include "core/protocol/messages/people_messages.h"
#include "core/protocol/messages/verdict_messages.h"
#include "core/storage/database.h"

namespace lullwork {

struct ProjectRecord {
  int64_t epoch = 0;
  int64_t sequence = 0;
  // Empty until the project is first served or extended.
  std::string method_state;
  double clock = 0;
  Progress progress;
  bool served = false;
  // The method is done. The project is finished once its audits are too.
  bool ending = false;
};

// What the owner has ordered, from this process or another.
struct Rules {
  bool paused = false;
  std::string pause_reason;
  bool invite_only = false;
  // Grows with each order that a running server must notice.
  int64_t orders = 0;
};

enum class LeaseState : uint8_t {
  active,
  // Timed out, handed back or withdrawn. A result may still come, and earns.
  ended,
  accepted,
  rejected
};

// Whether a lease is the method's own offer, or that task again for an audit.
enum class LeaseRole : uint8_t { work, twin, referee };

struct Lease {
  int64_t unit = 0;
  int64_t task = 0;
  LeaseRole role = LeaseRole::work;
  PublicKey volunteer;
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

struct LeaseBrief {
  int64_t unit = 0;
  PublicKey volunteer;
  LeaseRole role = LeaseRole::work;
  LeaseState state = LeaseState::active;
};

struct PendingCredit {
  int64_t unit = 0;
  int64_t task = 0;
  PublicKey volunteer;
  bool late = false;
  bool passed = false;
  std::string doubt;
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
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  Transaction transaction() { return Transaction(database_); }
  TrustLedger& trust() { return trust_; }
  const TrustLedger& trust() const { return trust_; }
  BlobLedger& blobs() { return blobs_; }
  const BlobLedger& blobs() const { return blobs_; }
  CurveLedger& curve() { return curve_; }
  const CurveLedger& curve() const { return curve_; }
  HealthLedger& health() { return health_; }
  const HealthLedger& health() const { return health_; }
  // Copies the ledger as it is while `at_that_moment` runs. Until that returns, nobody can change the books.
  static void copy(const Path& from, const Path& to, const std::function<void()>& at_that_moment);

  ProjectRecord project() const;
  void save_method_state(const std::string& state);
  void save_clock(double now);
  // Call this before save_progress() if the progress comes from training, and not from a rollback.
  void count_progress(const Progress& progress);
  void save_progress(const Progress& progress, double now);
  void mark_finished();
  void save_sample(const std::string& text);
  void advance_sequence();
  void mark_served();
  // The epoch grows, and neither it nor any later unit's id is below `least`.
  void begin_epoch(int64_t least);
  void add_traffic(const Traffic& traffic);

  Rules rules() const;
  void set_paused(bool paused, const std::string& reason);
  void set_invite_only(bool invite_only);
  void count_order();
  // The description stands for what the method has not reported yet.
  Controls controls(const ProjectStatus& description) const;

  // `now` is a Unix time in these.
  InviteRecord add_invite(const Hash& secret_hash, const InviteTerms& terms, int64_t now);
  std::optional<InviteRecord> find_invite(const Hash& secret_hash, int64_t now) const;
  std::vector<InviteRecord> invites(int64_t after_id, int64_t limit, int64_t now) const;
  // Returns whether there is such an invite.
  bool revoke_invite(int64_t id);
  // The volunteer must be enrolled.
  void use_invite(int64_t id, const PublicKey& volunteer);
  std::vector<PublicKey> rehearsal_volunteers() const;
  // Removes the rehearsals' invites, and their volunteers with all their credit.
  void remove_rehearsals();

  int64_t next_unit_id() const;
  void add_lease(const Lease& lease);
  void update_lease(const Lease& lease);
  std::optional<Lease> find_lease(int64_t unit) const;
  std::optional<int64_t> active_unit(const PublicKey& volunteer, const std::string& device) const;
  std::vector<LeaseBrief> leases_of(int64_t task) const;
  std::set<int64_t> active_units() const;
  std::vector<DeviceKey> devices_at_work() const;
  // Those that had a unit in the open round or the one before, the latest first.
  std::vector<DeviceKey> recent_devices() const;
  std::vector<int64_t> overdue_units(double now) const;
  // Active or ended.
  std::vector<int64_t> unsettled_units(const PublicKey& volunteer) const;
  void extend_active_leases(double deadline);

  // An accepted lease's credit is pending until one of these two.
  void earn_credit(int64_t unit);
  void void_credit(int64_t unit, const std::string& reason);
  std::vector<PendingCredit> pending_credit_of(const PublicKey& volunteer) const;
  // What no audit, probation or open round holds up any longer. Work that came in time is first.
  std::vector<PendingCredit> credit_due() const;
  // Of its units that have earned: those that were late and unproven, less those that came in time. One that was too
  // late for any audit counts tenfold.
  int64_t late_surplus(const PublicKey& volunteer) const;
  Verdicts verdicts(const PublicKey& volunteer, int64_t first_unit) const;

  void credit(const PublicKey& volunteer, int64_t tokens);
  // Nothing for a volunteer that was never admitted, and revision 0 for one that sent none.
  std::optional<Profile> profile_of(const PublicKey& volunteer) const;
  // A volunteer's tokens go with it to another team.
  void save_profile(const PublicKey& volunteer, const Profile& profile);
  Leaderboard leaderboard(const PublicKey& volunteer) const;

  // A ban or a hidden name takes the volunteer's tokens out of its team for as long as it holds.
  void save_reputation(const PublicKey& volunteer, const Reputation& reputation);
  void set_name_hidden(const PublicKey& volunteer, bool hidden);

  // All who ever had a unit or redeemed an invite, most tokens first. Public lists must leave out the banned.
  std::vector<Person> people() const;
  // These two go by the order of the keys.
  std::vector<Person> people_after(const PublicKey& key, int64_t limit) const;
  std::vector<Person> people_with_key(const std::string& start, int64_t limit) const;

  void queue_job(const OwnerJob& work);
  std::optional<QueuedJob> first_job() const;
  // Returns whether it was still queued.
  bool remove_job(int64_t id);
  void clear_jobs();

  void set_head(const std::string& line, const BlobRef& head, const std::vector<BlobRef>& base,
                const std::optional<BlobRef>& update, bool listed);
  // The line that was published first is the project's model.
  std::vector<Line> lines() const;
  std::vector<Line> listed_lines() const;
  std::optional<Line> unlisted_line_at(const Hash& head) const;
  // Every update of the line, oldest first.
  std::vector<ChainLink> updates(const std::string& line) const;
  // The updates that made this snapshot from the first weights of its line, newest first.
  std::vector<ChainLink> updates_leading_to(const Hash& snapshot) const;
  bool is_head(const Hash& hash) const;
  void rewind(const Rewind& rewind);
  // Deletes the updates and measurements that a rollback has set aside, and retires their blobs.
  void delete_undone_rounds();

  // Fills in the state, the counts, the loss curve, the costs, the sample and any problem.
  ProjectStatus status(ProjectStatus description, const Workload& workload);

 private:
  std::vector<Line> select_lines(std::string_view clause, const std::vector<SqlValue>& values) const;
  std::vector<ChainLink> chain_of(const Line& line) const;
  std::optional<double> recent_round_seconds() const;
  void credit_team(const std::string& team, int64_t tokens);
  // Keeps the teams' tokens right. The volunteer's key is the statement's first value.
  void change_volunteer(std::string_view sql, const std::vector<SqlValue>& values);
  std::vector<Person> select_people(std::string_view clause, const std::vector<SqlValue>& values) const;
  std::vector<PendingCredit> select_pending(std::string_view index, std::string_view clause,
                                            const std::vector<SqlValue>& values) const;

  Database database_;
  TrustLedger trust_{database_};
  BlobLedger blobs_{database_};
  CurveLedger curve_{database_};
  HealthLedger health_{database_};
};

}  // namespace lullwork
