// Ordinary training: the crowd computes one batch's gradient, and the owner's optimisers take the step.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

std::unique_ptr<Method> make_sync(MethodConfig plan);

}  // namespace lullwork
