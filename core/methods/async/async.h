// No barrier: a device always gets work on the newest weights, and deltas are folded whenever a round's worth is in.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

// At most, in the time of one unit.
int64_t updates_in_round(const SplitRules& split, int64_t volunteers);

std::unique_ptr<Method> make_async(MethodConfig plan);

}  // namespace lullwork
