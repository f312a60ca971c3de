// The Auditor turns what happens to leases, results, replays and the clock into events for the audit state machine.
#pragma once

#include "core/coordinator/project_transaction.h"
#include "core/coordinator/trust/audit_events.h"

namespace lullwork {

// An Auditor works within one transaction.
class Auditor {
 public:
  explicit Auditor(ProjectTransaction& transaction)
      : transaction_(transaction), ledger_(transaction.ledger()), rules_(transaction.setup().trust) {}

  // Decides whether to audit a task that has just been leased for the first time, to a device of this speed.
  void on_offered(const Lease& lease, double speed);
  // Screens an accepted result, and screens the others of its round again beside it.
  void on_result(const Lease& lease, const Fingerprint& fingerprint, bool late);
  // Ends the audits whose replays would have read this blob.
  void on_blob_lost(const Hash& hash);
  void on_time(bool referee_is_expected);

  // Returns the first lease of the most urgent task that the server's own trainer should replay.
  std::optional<Lease> next_server_replay();
  // Returns true if the ruling waits for a second replay.
  bool on_server_replayed(int64_t task, const Replays& replays);
  void on_server_declined(int64_t task, const std::string& reason);

 private:
  bool is_sampled(int64_t offer) const;
  void screen(const CheckedResult& arrived, double copy_threshold);
  Replays replays_with(const Lease& lease, const Fingerprint& fingerprint) const;

  ProjectTransaction& transaction_;
  Ledger& ledger_;
  const TrustRules& rules_;
};

}  // namespace lullwork
