// Runs a volunteer with no window, until its work is done.
#pragma once

#include "core/volunteer/volunteer.h"

namespace lullwork {

// Joins the invite's project and works for it alone. With no invite, it works for those already joined.
// Returns true when they have all finished, and false on a stop. Throws when no device can go on.
bool donate(VolunteerOptions options, const std::optional<Invite>& invite, const std::stop_token& stop);

}  // namespace lullwork
