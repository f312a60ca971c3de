// Decides which audited task a device should compute again, as a twin or as a referee.
#pragma once

#include "core/coordinator/project_context.h"

namespace lullwork {

struct ReplayAssignment {
  // This is the task's first lease.
  Lease original;
  LeaseRole role = LeaseRole::twin;
};

// The method has work for a `busy` device if no replay suits it. An `idle` one would otherwise wait, so it need not
// match the first device's speed as closely.
enum class AskerState : uint8_t { busy, idle };

std::optional<ReplayAssignment> assign_replay(const ProjectContext& context, const FromVolunteer<LeaseRequest>& request,
                                              AskerState asker);

// Returns the first result that a referee's PC has given for the task.
std::optional<CheckedResult> first_referee_result(const Ledger& ledger, int64_t task);

}  // namespace lullwork
