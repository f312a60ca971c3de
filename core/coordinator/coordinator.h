// Keeps leases, blobs and credit for whatever method a project uses. It has no sockets, threads or clock:
// `uptime` is the seconds since it was made. Each call is one transaction, so a crash leaves all of it or none.
#pragma once

#include <memory>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/coordinator/disk_rules.h"
#include "core/coordinator/request_limits.h"
#include "core/coordinator/roster.h"
#include "core/coordinator/trust/trust_rules.h"
#include "core/jobs/comparison.h"
#include "core/models/recipes/costs.h"
#include "core/protocol/messages/admin_messages.h"
#include "core/protocol/messages/work_messages.h"
#include "core/protocol/refusal.h"
#include "core/protocol/signing/key_chain.h"
#include "core/storage/bucket.h"

namespace lullwork {

struct ProjectSetup {
  Path ledger;
  BlobFolder blobs;
  // The current one. Volunteers' messages name the project by the succession's first.
  SigningKey key;
  KeyChain succession;
  std::vector<std::string> mirrors;
  RequestLimits request_limits;
  std::shared_ptr<const Method> method;
  ModelShape model;
  // The parts of the status that never change.
  ProjectStatus description;
  Workload workload;
  double lease_seconds = 120;
  Log log = log_nowhere;
  std::optional<HubSource> hub;
  // Unix time, by which invites expire and the audit log is dated. Nothing else reads it.
  std::function<int64_t()> wall_clock = unix_time;
  TrustRules trust;
  SeatRules seats;
  DiskRules disk;
  BucketPlace bucket;
  // The held-out rows on which the method measures each point of the curve.
  int64_t curve_rows = 0;
  // Says what a blob holds if init made it and the project needs it throughout, such as a shard. Otherwise it is empty.
  std::function<std::string(const Hash& hash)> describe_input = [](const Hash&) { return ""; };
};

// What became of a damaged blob. It counts as replaced if its file turns out to be sound.
enum class Repair : uint8_t { rebuilt, replaced, failed };

struct LeaseOutcome {
  LeaseAnswer answer;
  // Whether waiting could still bring work.
  bool worth_waiting = false;
};

class Coordinator {
 public:
  // A visitor only carries out the owner's orders, and may do so while another process serves the project.
  enum class Role : uint8_t { server, visitor };

  explicit Coordinator(ProjectSetup setup, Role role = Role::server);

  // Throws a Refusal if it cannot be done.
  OrderOutcome obey(const Order& order, double uptime);
  // For a restored project: open units are cut again, and the epoch and later units' ids are `least` or more.
  void begin_epoch(int64_t least);
  // Throws a Refusal unless the volunteer may work now. One that is in already uses up nothing.
  void redeem(const FromVolunteer<Join>& join);
  bool is_invite_only() const { return ledger_.rules().invite_only; }
  // True if this key may see what is derived from the project's data and weights.
  bool may_read(const PublicKey& volunteer) const;
  // Removes the volunteers that rehearsals have made up. A server does this whenever it starts.
  void end_rehearsals();

  // A device holds one unit at most, so asking again gives up the last.
  LeaseOutcome lease(const FromVolunteer<LeaseRequest>& request, double uptime);
  // Zero if it has had none since it was seated.
  int64_t last_unit_of(const DeviceKey& device) const { return seating_.last_unit_of(device); }
  // Returns whether the lease is still held.
  bool renew(const FromVolunteer<ProgressReport>& report, double uptime);
  void release(const FromVolunteer<Release>& release, double uptime);

  ProfileAnswer introduce(const FromVolunteer<Profile>& profile) { return roster_.introduce(profile); }
  Leaderboard leaderboard(const PublicKey& volunteer) const { return ledger_.leaderboard(volunteer); }

  std::set<int64_t> active_units() const { return ledger_.active_units(); }
  // Refuses a unit that is unknown or somebody else's.
  Lease lease_of(const PublicKey& volunteer, int64_t unit) const;
  // The result's blobs must be checked and stored already. Returns the signed receipt, the same one every time.
  std::string accept(const FromVolunteer<Result>& result, const std::string& envelope, double uptime,
                     const Fingerprint& fingerprint = {});
  Verdicts verdicts(const PublicKey& volunteer, int64_t first_unit) const;
  // Closes the lease without credit.
  void reject(int64_t unit, const std::string& reason, double uptime);

  // Ends overdue leases, looks at the disk, and lets the method see the time.
  void tick(double uptime);
  // No unit is issued while either holds.
  bool disk_is_full() const { return disk_full_; }
  bool is_over_quota() const { return over_quota_; }

  // Whoever meets a DamagedBlob reports it here. No unit is issued until BlobRepair has dealt with it.
  void report_damage(const Hash& hash, double uptime);
  std::vector<DamageRecord> damaged_blobs() const { return ledger_.health().damaged_blobs(); }
  std::vector<ChainLink> updates_leading_to(const Hash& hash) const { return ledger_.updates_leading_to(hash); }
  // After a failed repair, the project goes on without the blob if it can, and otherwise stays paused.
  void finish_repair(const Hash& hash, Repair outcome, double uptime);
  // Names the blobs for which the project is paused. It is empty if there are none.
  std::string describe_damage() const { return ledger_.health().describe_damage(); }

  std::optional<QueuedJob> next_job() const { return ledger_.first_job(); }
  // The job's blobs must be stored already.
  void finish_job(int64_t id, const OwnerJobDone& done, double uptime, const std::optional<Fingerprint>& update = {});

  // For fingerprints.
  uint64_t secret() const { return ledger_.trust().secret(); }
  // The first lease of a task that the server's own trainer should replay.
  std::optional<Lease> next_replay(double uptime);
  // Without replays, the trainer could not run the task. It returns true if the ruling waits for a second replay.
  bool finish_replay(int64_t task, const std::optional<Replays>& replays, const std::string& why_not, double uptime);

  const std::string& manifest();
  ProjectStatus status();
  bool is_published(const Hash& hash) const { return ledger_.blobs().is_published(hash); }
  // Saved with the next change or tick, so that a stranger's request cannot force a write to disk.
  void count(const Traffic& traffic);
  // Grows whenever something happens that could give work to a waiting device or to the owner's trainer.
  int64_t changes() const { return changes_; }

 private:
  class Change;
  class AdminHandler;
  struct IdleDevice {
    double speed = 0;
    // In the future while its request waits.
    double last_seen = 0;
    bool told_of_pause = false;
    bool trusted = false;
  };

  double project_time(double uptime, bool paused);
  std::optional<Refusal> why_not_admitted(const PublicKey& volunteer, const Rules& rules) const;
  std::string why_paused(const Rules& rules, const DeviceKey& asker, bool asker_is_referee) const;
  LeaseOutcome try_lease(const FromVolunteer<LeaseRequest>& request, double uptime);
  LeaseOutcome find_work(const FromVolunteer<LeaseRequest>& request, Change& change);
  std::set<PublicKey> volunteers_present() const;
  WorkWanted work_request(const FromVolunteer<LeaseRequest>& request, Change& change) const;
  LeaseOutcome issue(const FromVolunteer<LeaseRequest>& request, Lease lease, Change& change);
  BlobRef publish(const Hash& hash);
  BlobRef require_stored(const Hash& hash) const;
  bool uses_blob(const Hash& hash) const;
  // Says what the blob holds if training cannot go on without it. Otherwise it is empty.
  std::string describe_if_vital(const Hash& hash) const;
  void go_on_without(const Hash& hash, Change& change);
  void watch_free_space();
  void keep_to_quota(double uptime);
  // Returns whether there was any to give up.
  bool give_up_history(int64_t bytes, double uptime);

  ProjectSetup setup_;
  Ledger ledger_;
  Roster roster_{ledger_};
  Seating seating_{setup_.seats};
  // The project's time. It stands still while the server is down or paused, so that neither ends a lease or a round.
  double clock_;
  // At the last look at the time.
  double uptime_ = 0;
  bool paused_ = false;
  int64_t orders_seen_ = 0;
  // Devices that are online and hold no unit.
  std::map<DeviceKey, IdleDevice> idle_;
  std::map<DeviceKey, double> working_speeds_;
  bool disk_full_ = false;
  bool over_quota_ = false;
  int64_t counted_round_ = -1;
  double counted_at_ = 0;
  Traffic unsaved_;
  int64_t changes_ = 0;
  int64_t manifest_sequence_ = -1;
  std::string manifest_;
};

// For a lease that is accepted or rejected: the receipt if this is the result that was accepted, or else a refusal.
std::string settled_receipt(const Lease& lease, const std::string& envelope);

}  // namespace lullwork
