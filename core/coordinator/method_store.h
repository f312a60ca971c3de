// Connects a method's state machine to the ledger.
#pragma once

#include "core/coordinator/project_transaction.h"

namespace lullwork {

// Gives the method the event, and stores its new state, jobs, weights and measurements. The caller must deal with what
// the decision means for leases and audits, as tell_method() does.
Decision apply_method_event(ProjectTransaction& transaction, const Event& event);

// Returns the event that gives the method this accepted lease's result.
ResultArrived arrival_of(const Lease& lease, const ProjectSetup& setup);

}  // namespace lullwork
