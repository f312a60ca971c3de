#include "core/methods/common/schedule.h"

#include <algorithm>

namespace lullwork {

Schedule::Schedule(const Recipe& recipe, int64_t context, int64_t tokens, RoundStart start)
    : recipe_(recipe),
      context_(context),
      total_steps_(((tokens - 1) / (recipe.rows_per_step * context)) + 1),
      start_(start) {}

int64_t Schedule::steps_in(int64_t round) const { return std::min(recipe_.steps, total_steps_ - first_step_of(round)); }

std::vector<double> Schedule::rate_scales(int64_t round) const {
  const auto share = [](int64_t done, double length) {
    return std::min(1.0, static_cast<double>(done) / std::max(1.0, length));
  };
  std::vector<double> scales;
  for (int64_t step = 0; step < steps_in(round); ++step) {
    const int64_t overall = first_step_of(round) + step;
    scales.push_back(share(overall + 1, static_cast<double>(recipe_.warmup_steps)) *
                     share(total_steps_ - overall, recipe_.decay_share * static_cast<double>(total_steps_)) *
                     share(step + 1, static_cast<double>(recipe_.ramp_steps)));
  }
  return scales;
}

}  // namespace lullwork
