// Stands between the leases and the method, within one transaction. It issues tasks twice, screens and compares
// results, and so decides what the method is told, who is trusted, and which credit is earned.
#pragma once

#include "core/coordinator/ledger/ledger.h"
#include "core/coordinator/trust/screening.h"
#include "core/coordinator/trust/trust_rules.h"
#include "core/jobs/comparison.h"
#include "core/protocol/messages/work_messages.h"

namespace lullwork {

// What an auditor needs from the transaction that it works in.
class AuditorHost {
 public:
  virtual ~AuditorHost() = default;
  virtual double now() const = 0;
  virtual int64_t wall_clock() const = 0;
  virtual Decision tell_method(const Event& event) = 0;
  virtual ResultArrived result_of(const Lease& lease) const = 0;
  virtual bool has_inputs_of(const Job& job) const = 0;
  // Calls on_lost() if the lease was active.
  virtual void lose_unit(int64_t unit, LeaseState state, const std::string& reason) = 0;
  virtual void remark(std::string line) = 0;
  // A waiting device or the server's trainer may have something to do now.
  virtual void note_work() = 0;
};

constexpr const char* no_longer_needed = "Its result was no longer needed.";

struct Replay {
  // The task's first lease.
  Lease of;
  LeaseRole role = LeaseRole::twin;
};

class Auditor {
 public:
  Auditor(AuditorHost& host, Ledger& ledger, const TrustRules& rules)
      : host_(host), ledger_(ledger), book_(ledger.trust()), rules_(rules) {}

  // Issuing, in issuing.cpp.
  bool is_trusted(const PublicKey& volunteer) const;
  // Its results come faster than they can be checked.
  bool is_ahead_of_checks(const PublicKey& volunteer) const;
  // A device that would otherwise wait need not be of like speed.
  std::optional<Replay> replay_for(const PublicKey& volunteer, const LeaseRequest& device, bool would_wait) const;
  // The first result that a referee's PC has given for the task.
  std::optional<CheckedResult> referees_result(int64_t task) const;
  void on_offered(const Lease& lease, double speed);

  // Events, in auditor.cpp.
  void on_result(const Lease& lease, const Fingerprint& fingerprint, bool late);
  void on_lost(const Lease& lease);
  void on_withdrawn(int64_t task);
  void on_suspect(int64_t task, const std::string& reason);
  void on_new_weights();
  void on_rollback();
  // Ends the audits that would have replayed a unit on this blob.
  void on_blob_lost(const Hash& hash);
  // Without replays, the server's trainer could not run the task. It returns true if a second replay is needed.
  bool on_replayed(int64_t task, const std::optional<Replays>& replays, const std::string& why_not);
  void on_time(bool referee_is_awaited);
  std::optional<Lease> replay_for_server();
  bool is_idle() const { return book_.audits().empty(); }

  // Standing and credit, in standing.cpp.
  void trust(const PublicKey& volunteer, const std::string& why);
  void ban(const PublicKey& volunteer);
  void pardon(const PublicKey& volunteer, const std::string& why);
  void end_quarantine_if_due(const PublicKey& volunteer);
  void settle_credit();
  void log(const char* event, const PublicKey& volunteer, const std::string& detail, int64_t unit = 0);

 private:
  using Results = std::vector<CheckedResult>;
  using Finding = CheckedResult::Finding;

  bool would_audit(const PublicKey& volunteer) const;
  bool is_picked(int64_t count) const;
  bool is_spot_checked(int64_t task) const;
  bool is_with_referee(int64_t task) const;
  bool may_referee(int64_t task, const PublicKey& volunteer, const LeaseRequest& device) const;
  Audit open_audit(const Lease& lease, Audit audit);
  void advance(int64_t task);
  void inform_method(Audit audit, const Results& results);
  void compare_twins(Audit& audit, Results& results);
  void call_referee(Audit& audit);
  // It returns true if some result is left open until there is a second replay.
  bool rule(int64_t task, const Replays& replays, int64_t referees_unit);
  void on_referees_result(const Lease& lease, const Fingerprint& fingerprint);
  void give_up(int64_t task, const std::string& why);
  void dismiss_referee(int64_t task);
  void close(int64_t task);
  Lease lease_of(int64_t unit) const;

  // Screening, in intake.cpp.
  std::vector<int64_t> screen_round(const CheckedResult& arrived);
  void doubt(CheckedResult& result, const Doubt& doubt);

  // Without a witness, a referee has confirmed it.
  void pass(CheckedResult& result, const PublicKey& witness, const std::string& detail);
  void convict(const CheckedResult& result, const std::string& detail);
  void shut_out(const std::string& volunteer, const Reputation& reputation);
  std::string why_void(const PendingCredit& pending) const;

  AuditorHost& host_;
  Ledger& ledger_;
  TrustLedger& book_;
  const TrustRules& rules_;
};

}  // namespace lullwork
