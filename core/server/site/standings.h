// The page's leaderboard of volunteers and teams.
#pragma once

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// Of volunteers, and of teams.
constexpr size_t max_listed = 50'000;

// It leaves out those who are banned, and those with no tokens earned or pending.
std::string standings_section(const std::vector<Person>& people);

}  // namespace lullwork
