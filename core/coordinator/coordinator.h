// The Coordinator keeps leases, blobs and credit for whatever method a project uses. It has no sockets, threads or
// clock: `uptime` is the seconds since it was made. Each change is one transaction, so a crash leaves all of it or
// none.
#pragma once

#include "core/coordinator/admin/admission.h"
#include "core/coordinator/health/damage_handler.h"
#include "core/coordinator/health/quota_keeper.h"
#include "core/coordinator/leasing/lease_issuer.h"
#include "core/coordinator/leasing/lease_keeper.h"
#include "core/coordinator/manifest_cache.h"
#include "core/coordinator/project_context.h"
#include "core/coordinator/project_status.h"
#include "core/jobs/comparison.h"
#include "core/protocol/messages/admin_messages.h"

namespace lullwork {

class Coordinator {
 public:
  // An `admin` coordinator only carries out the owner's commands, and may do so while another process is the server.
  enum class Role : uint8_t { server, admin };

  explicit Coordinator(ProjectSetup setup, Role role = Role::server);

  const Ledger& ledger() const { return context_.ledger; }
  Admission& admission() { return admission_; }
  const Admission& admission() const { return admission_; }
  Roster& roster() { return context_.roster; }
  const Seating& seating() const { return context_.seating; }
  LeaseKeeper& leases() { return leases_; }
  DamageHandler& damage() { return damage_; }
  // No unit is issued while the disk is full or the quota is exceeded.
  const DiskMonitor& disk() const { return context_.disk; }
  const QuotaKeeper& quota() const { return quota_; }

  // Throws a Refusal if the command cannot be carried out.
  AdminResult execute(const AdminCommand& command, double uptime);
  // Call this on a restored project. It ends the active leases, and raises the epoch and later units' ids to `minimum`.
  void begin_epoch(int64_t minimum);

  // A device holds one unit at most, so asking again gives up the last.
  LeaseOutcome lease(const FromVolunteer<LeaseRequest>& request, double uptime);
  // Ends overdue leases, checks the disk, and lets the audits and the method see the time.
  void tick(double uptime);

  std::optional<QueuedJob> next_job() const { return context_.ledger.owner_jobs().first(); }
  // The job's blobs must be stored already. `update` is the fingerprint of the update that the job has made.
  void finish_job(int64_t id, const OwnerJobDone& done, double uptime, const std::optional<Fingerprint>& update = {});

  // Returns the first lease of a task that the server's own trainer should replay.
  std::optional<Lease> next_replay(double uptime);
  // Returns true if the ruling waits for a second replay.
  bool finish_replay(int64_t task, const Replays& replays, double uptime);
  void decline_replay(int64_t task, const std::string& reason, double uptime);

  const std::string& manifest() { return manifest_.current(); }
  ProjectStatus status();
  CreditReport credit_report(const PublicKey& volunteer, int64_t first_unit) const;
  // Fingerprints must be made with this secret.
  uint64_t secret() const { return context_.ledger.sampling().secret(); }
  void count_traffic(const Traffic& traffic);
  // This count grows whenever something happens that could give work to a waiting device or to the owner's trainer.
  int64_t changes() const { return context_.changes; }

 private:
  void start_serving();
  bool referee_is_expected() const;

  ProjectContext context_;
  Admission admission_{context_};
  QuotaKeeper quota_{context_};
  DamageHandler damage_{context_};
  LeaseIssuer issuer_{context_, admission_, quota_};
  LeaseKeeper leases_{context_};
  ManifestCache manifest_{context_};
  // The method is next told of the time at this uptime.
  double next_time_event_ = 0;
};

}  // namespace lullwork
