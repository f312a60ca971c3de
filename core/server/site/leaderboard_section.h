// This function renders the public page's leaderboard of volunteers and teams.
#pragma once

#include "core/protocol/messages/admin_values.h"

namespace lullwork {

// The page lists at most this many volunteers, and as many teams.
constexpr size_t max_leaderboard_rows = 50'000;

// The leaderboard leaves out volunteers who are banned, and those with no tokens earned or pending.
std::string leaderboard_section(const std::vector<VolunteerRecord>& volunteers);

}  // namespace lullwork
