// A unit's credit may stay pending until the project has checked it. This function fetches what the project has
// decided.
#pragma once

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Updates the history's pending units. Any thread may call this with a client of its own.
void update_pending_credit(VolunteerContext& volunteer, Membership& project, ProjectClient& client);

}  // namespace lullwork
