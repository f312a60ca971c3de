// When a project ends, the volunteer records its part in it and keeps a copy of its model, since the server may soon
// go.
#pragma once

#include "core/volunteer/volunteer_context.h"

namespace lullwork {

// Call this after each request for the project's status, whether or not that was answered. A failure is only logged.
void settle_ending(VolunteerContext& volunteer, Membership& project, const std::stop_token& stop,
                   const std::function<bool()>& may_use_network);

}  // namespace lullwork
