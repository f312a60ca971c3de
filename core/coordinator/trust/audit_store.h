// Connects the audit state machine to the ledger.
#pragma once

#include "core/coordinator/project_transaction.h"
#include "core/coordinator/trust/audit_events.h"

namespace lullwork {

// Loads the task's state, gives the machine the event and saves the new state. The caller must carry out the effects.
std::vector<AuditEffect> apply_audit_event(ProjectTransaction& transaction, int64_t task, const AuditEvent& event);

}  // namespace lullwork
