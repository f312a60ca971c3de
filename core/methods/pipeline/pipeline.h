// The layers are cut into stages. A unit takes one micro-batch through one stage, and the owner takes each step.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

std::unique_ptr<Method> make_pipeline(MethodConfig plan);

}  // namespace lullwork
