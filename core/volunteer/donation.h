// This function runs a volunteer without a window, until its work is done.
#pragma once

#include "core/volunteer/volunteer.h"

namespace lullwork {

// Joins the invite's project and works only for that. With no invite, it works for the projects that are already
// joined. Returns true when they have all finished, and false after a stop. Throws an Error when no device can go on.
bool donate(VolunteerOptions options, const std::optional<Invite>& invite, const std::stop_token& stop);

}  // namespace lullwork
