// Screening is the cheap check on a result as it arrives: its norms, its direction, and whether it is a copy.
#pragma once

#include "core/coordinator/trust/checked_result.h"

namespace lullwork {

// Screens the arriving result, and screens the others of its round again now that they have one more peer. `latest`
// holds the recent results, newest first, and includes the arriving one. Returns the results whose doubt has come or
// gone, each with its new doubt.
std::vector<CheckedResult> screen_round(const std::vector<CheckedResult>& latest, const CheckedResult& arrived,
                                        double copy_threshold, bool by_direction);

}  // namespace lullwork
