// The method and the audits are state machines whose decisions are events for each other. Each function here starts
// such a chain of events, and returns when all that follows from it has been carried out.
#pragma once

#include "core/coordinator/project_transaction.h"
#include "core/coordinator/trust/audit_events.h"

namespace lullwork {

Decision tell_method(ProjectTransaction& transaction, const Event& event);
// Does nothing more than fix the curve's rows if the method has started already.
void start_method(ProjectTransaction& transaction);

void tell_audit(ProjectTransaction& transaction, int64_t task, const AuditEvent& event);

// Takes the unit from its volunteer. The method hears of that unless a twin still has the task.
void end_lease(ProjectTransaction& transaction, int64_t unit, LeaseState state, const std::string& reason);
// Ends every lease and drops the queued jobs, before the method lays out its round anew. The units can still earn.
void drop_open_work(ProjectTransaction& transaction, const std::string& reason);
// Voids the pending credit of a volunteer that has been excluded, rejects its leases, and takes back its results.
void revoke_work(ProjectTransaction& transaction, const PublicKey& volunteer, const std::string& reason);

}  // namespace lullwork
