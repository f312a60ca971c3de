// The default method. In each round volunteers train apart from the same weights, and their deltas are averaged.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

std::unique_ptr<Method> make_average(MethodConfig plan);

}  // namespace lullwork
