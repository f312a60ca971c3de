#include "core/methods/grpo/learning_curve.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {

CurvePoint& point_of_round(std::vector<CurvePoint>& curve, int64_t round) {
  const auto place = std::ranges::lower_bound(curve, round, {}, &CurvePoint::round);
  return place != curve.end() && place->round == round ? *place : *curve.insert(place, {{.round = round}});
}

void thin_out(std::vector<CurvePoint>& curve) {
  constexpr size_t max_points = 128;
  if (curve.size() <= max_points) return;
  const auto gap_without = [&](size_t i) {
    return (curve[i + 1].round - curve[i - 1].round) * (curve[i].accuracy ? 4 : 1);
  };
  size_t closest = 1;
  for (size_t i = 2; i + 1 < curve.size(); ++i) {
    if (gap_without(i) < gap_without(closest)) closest = i;
  }
  curve.erase(curve.begin() + static_cast<ptrdiff_t>(closest));
}

std::optional<Stall> collapse_in(const RolloutPoint& latest, const RolloutPoint& best, int64_t prompts) {
  const double now = latest.accuracy.value_or(0);
  const double before = best.accuracy.value_or(0);
  const double standard_error = std::sqrt(((now * (1 - now)) + (before * (1 - before))) / static_cast<double>(prompts));
  if (latest.round <= best.round || now >= before / 2 || before - now < 3 * standard_error) return std::nullopt;
  return Stall{
      formatted("The held-out accuracy fell from {:.1f}% in round {} to {:.1f}% in round {}.", 100 * before, best.round,
                100 * now, latest.round),
      formatted("Go back with lullwork rollback --round {}. Then halve recipe.muon_rate in project.toml.", best.round)};
}

Stall stall_after(const RolloutTally& streak, int64_t max_tokens) {
  const std::string answers = with_commas(streak.rollouts);
  if (2 * streak.correct > streak.rollouts) {
    return {
        formatted(
            "In the last {} answers, no prompt got both a right and a wrong one, so there is nothing left to learn.",
            answers),
        "Export the model, or start a new project from it with harder prompts."};
  }
  const std::string reason = formatted(
      "In the last {} answers, all answers to a prompt earned the same reward, {:.3g} on average, so there is nothing "
      "to learn from.",
      answers, streak.mean(streak.reward).value_or(0));
  if (streak.mean_length() > 0.9 * static_cast<double>(max_tokens)) {
    return {reason,
            formatted("Nearly all were cut off at {} tokens. Make a new project with a higher grpo.max_tokens, or "
                      "fine-tune the model first on worked answers, so that it learns to end them.",
                      max_tokens)};
  }
  return {
      reason,
      "See with lullwork check --reward whether the reward accepts the data's own answers. If it does, the task is too "
      "hard for this model: fine-tune it on worked answers first, or use easier prompts or a larger model."};
}

}  // namespace lullwork
