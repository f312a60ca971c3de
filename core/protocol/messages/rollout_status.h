// The status of a project that generates answers has this part, in place of a loss curve.
#pragma once

#include <optional>
#include <vector>

#include "core/base/json.h"

namespace lullwork {

struct RolloutPoint {
  int64_t round = 0;
  // These two are the means over the answers that the round trained on. Round 0 has neither.
  std::optional<double> reward;
  std::optional<double> answer_tokens;
  // This share of the held-out prompts was answered correctly after the round, if that was measured.
  std::optional<double> accuracy;
};

struct RolloutStatus {
  // False if the project only generates, and so has no curve and no best round.
  bool trains = false;
  // This many answers have been accepted, and this many of them came from weights that had grown too old to train on.
  int64_t answers = 0;
  int64_t stale_answers = 0;
  // If the project trains, these are the figures of the latest round, and the accuracy is that on held-out prompts.
  // Otherwise they are those of all answers. A project without a reward has only the length.
  std::optional<double> reward;
  std::optional<double> accuracy;
  std::optional<double> answer_tokens;
  std::vector<RolloutPoint> curve;
  // This is the kept round with the highest accuracy.
  std::optional<RolloutPoint> best;

  std::optional<double> first_accuracy() const { return curve.empty() ? std::nullopt : curve.front().accuracy; }
};

Json rollout_status_to_json(const RolloutStatus& status);
RolloutStatus rollout_status_from_json(const Json& json);

}  // namespace lullwork
