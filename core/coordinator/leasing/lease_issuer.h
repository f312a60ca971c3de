// The LeaseIssuer answers a device that asks for work: with a replay for an audit, the method's offer, or a reason.
#pragma once

#include "core/coordinator/admin/admission.h"
#include "core/coordinator/health/quota_keeper.h"
#include "core/coordinator/project_transaction.h"

namespace lullwork {

struct LeaseOutcome {
  LeaseAnswer answer;
  // True if the device might get work by waiting.
  bool worth_waiting = false;
};

class LeaseIssuer {
 public:
  LeaseIssuer(ProjectContext& context, const Admission& admission, const QuotaKeeper& quota)
      : context_(context), ledger_(context.ledger), admission_(admission), quota_(quota) {}

  // The answer lacks the manifest. Throws DamagedBlob, and issues nothing, if an input of the unit is damaged.
  LeaseOutcome answer(const FromVolunteer<LeaseRequest>& request, double uptime);

 private:
  using Request = FromVolunteer<LeaseRequest>;

  // Returns nothing if the device may work now. A device that is admitted gets a seat, or a place in the queue.
  std::optional<LeaseOutcome> turn_away(const Request& request, const OwnerRules& rules);
  // Returns an empty string unless the project is paused for this device.
  std::string why_paused(const OwnerRules& rules, const DeviceKey& asker, bool asker_is_referee) const;
  LeaseOutcome find_work(ProjectTransaction& transaction, const Request& request);
  WorkWanted work_request(const Request& request) const;
  LeaseOutcome issue(ProjectTransaction& transaction, const Request& request, Lease lease);
  Unit unit_for(const Lease& lease);

  ProjectContext& context_;
  Ledger& ledger_;
  const Admission& admission_;
  const QuotaKeeper& quota_;
};

}  // namespace lullwork
