#include "core/methods/grpo/round_size.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {

int64_t rollouts_in_round(const Recipe& recipe, const ModelShape& model, double uplink_mbit, const Crowd& crowd) {
  const auto devices = static_cast<double>(crowd.devices);
  const double sending_seconds =
      devices * static_cast<double>(coded_size(trained_layout(model))) / (uplink_mbit * 1e6 / 8);
  const double for_the_link = 2 * sending_seconds * devices * crowd.speed / crowd.rollout_tokens;
  return std::max<int64_t>({recipe.steps * recipe.rows_per_step, crowd.unit_rollouts * crowd.devices,
                            std::llround(std::min(for_the_link, 1e12))});
}

}  // namespace lullwork
