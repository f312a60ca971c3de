// One expert for each cluster of the data, each trained apart as a chain of units (c-BTM, arXiv 2303.14177).
#pragma once

#include <memory>

#include "core/methods/experts/state.h"
#include "core/methods/method.h"

namespace lullwork {

// The plan's recipe is that of one expert.
std::unique_ptr<Method> make_experts(MethodConfig plan);

// Each expert as it was when the round was measured, or without a round as it is now. It is empty if the method does
// not keep that round.
std::vector<ExpertPoint> expert_heads(const MethodConfig& plan, const std::string& state, std::optional<int64_t> round);

}  // namespace lullwork
