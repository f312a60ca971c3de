// Keeps the curve of a `grpo` project short, and tells from it and from the rewards when the project should pause.
#pragma once

#include "core/methods/grpo/state.h"

namespace lullwork {

struct Stall {
  std::string reason;
  std::string advice;
};

// Returns the round's point, which is added if the curve lacks it.
CurvePoint& point_of_round(std::vector<CurvePoint>& curve, int64_t round);
// Once the curve is long, this drops the point that lies closest to its neighbours, and spares those with an accuracy.
void thin_out(std::vector<CurvePoint>& curve);

// Returns a stall if the accuracy has fallen below half of the best, by more than chance on this many prompts.
std::optional<Stall> collapse_in(const RolloutPoint& latest, const RolloutPoint& best, int64_t prompts);
// Explains a long streak of groups in which all rewards were equal.
Stall stall_after(const RolloutTally& streak, int64_t max_tokens);

}  // namespace lullwork
