// Evolution strategies: seeds of noise go out, scores come back, and the update is the list of those scores.
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

std::unique_ptr<Method> make_es(MethodConfig plan);

}  // namespace lullwork
