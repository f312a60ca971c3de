// The LeaseKeeper looks after a lease once it has been issued: it renews, releases, accepts, rejects or expires it.
#pragma once

#include "core/coordinator/project_transaction.h"

namespace lullwork {

class LeaseKeeper {
 public:
  explicit LeaseKeeper(ProjectContext& context) : context_(context), ledger_(context.ledger) {}

  // Throws a Refusal if the unit is unknown or somebody else's.
  Lease held_by(const PublicKey& volunteer, int64_t unit) const;

  // Returns true if the lease is still active.
  bool renew(const FromVolunteer<ProgressReport>& report, double uptime);
  void release(const FromVolunteer<Release>& release, double uptime);
  // The result's blobs must be checked and stored already. Returns the signed receipt, which is the same every time.
  std::string accept(const FromVolunteer<Result>& result, const std::string& envelope, double uptime,
                     const Fingerprint& fingerprint = {});
  // Closes the lease without credit.
  void reject(int64_t unit, const std::string& reason, double uptime);
  void end_overdue(ProjectTransaction& transaction);

 private:
  ProjectContext& context_;
  Ledger& ledger_;
};

// The lease must be settled. Returns its receipt if this is the result that was accepted, and else throws a Refusal.
std::string settled_receipt(const Lease& lease, const std::string& envelope);

}  // namespace lullwork
