// Tells the owner in words what is wrong with a project, and what to do about it.
#pragma once

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// Names the blobs that stop the project, and the remedy. Returns an empty string if there are none.
std::string describe_damage(const std::vector<DamageRecord>& damaged);

// Fills in the status's problem and failures, and corrects its state. The status must have its best round already.
void describe_problems(const Ledger& ledger, bool any_active_lease, ProjectStatus& status);

}  // namespace lullwork
