// Reads a project's status from its ledger, whether or not the project is being served.
#pragma once

#include "core/coordinator/ledger/ledger.h"
#include "core/models/recipes/costs.h"

namespace lullwork {

// Completes the description with the state, the counts, the loss curve, the costs, the sample and any problem.
ProjectStatus read_status(Ledger& ledger, ProjectStatus description, const Workload& workload);

}  // namespace lullwork
