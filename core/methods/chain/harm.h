// These functions judge whether an update does more harm than honest noise does, and whose deltas are to blame.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace lullwork {

// Returns the number of held-out rows on which each update is tried, given how long the owner's trainer takes for one.
int64_t trial_rows(double seconds_a_row, int64_t context, int64_t round_tokens);

// Returns the rise in loss that is tolerated, given the changes that the latest published updates made.
double harm_allowed(double loss, std::vector<double> recent_changes);

// `harms` has, for each unit, the rise in loss when its delta alone is applied.
std::vector<int64_t> harmful_units(const std::map<int64_t, double>& harms, double allowed);

}  // namespace lullwork
