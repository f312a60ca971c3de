// Searches for the best merge of some parents, with volunteers scoring the candidates (arXiv 2403.13187).
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

// The plan's first weights are the candidate whose genes are all zero.
std::unique_ptr<Method> make_evolve(MethodConfig plan);

}  // namespace lullwork
