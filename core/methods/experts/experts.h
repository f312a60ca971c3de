// One expert for each cluster of the data, each trained apart as a chain of units (c-BTM, arXiv 2303.14177).
#pragma once

#include <memory>

#include "core/methods/method.h"

namespace lullwork {

// The plan's recipe is that of one expert.
std::unique_ptr<Method> make_experts(Plan plan);

// Each expert's weights, given the method's state.
std::vector<std::string> expert_heads(const Plan& plan, const std::string& state);

}  // namespace lullwork
