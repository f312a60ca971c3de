// No barrier: a device always gets work on the newest weights, and deltas are folded whenever a round's worth is in.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

std::unique_ptr<Method> make_async(Plan plan);

}  // namespace lullwork
