// Brings a volunteer's pending units up to date with what their project has decided.
#pragma once

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Any thread may call it, with a client of its own.
void catch_up_on_verdicts(VolunteerContext& workshop, Membership& project, ProjectClient& client);

}  // namespace lullwork
