// Brings a volunteer's pending units up to date with what their project has decided.
#pragma once

#include "core/volunteer/project_client.h"
#include "core/volunteer/workshop.h"

namespace lullwork {

// Any thread may call it, with a client of its own.
void catch_up_on_verdicts(Workshop& workshop, Membership& project, ProjectClient& client);

}  // namespace lullwork
