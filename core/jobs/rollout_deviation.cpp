#include "core/jobs/rollout_deviation.h"

#include <algorithm>

#include "core/base/text/text.h"
#include "core/jobs/tolerances.h"

namespace lullwork {

// docs/measurements.md has the measurements behind these limits. The worst gap shows an edited token, a forged end and
// another seed. The other two figures show another model, even a close one.
Comparison judge_deviation(const RolloutDeviation& deviation, double spread) {
  const double gap = std::max(0.5, 10 * spread);
  // Both the share of tokens that differ and their gaps grow with the spread.
  const double summed_gap = gap + (deviation.tokens * std::max(0.003, 2 * spread * spread));
  const double error = std::max(0.07, 2 * spread);
  return {std::max({finding_for(deviation.worst_gap, gap, 2 * gap),
                    finding_for(deviation.summed_gap, summed_gap, 2 * summed_gap),
                    finding_for(deviation.log_prob_error, error, 1.5 * error)}),
          formatted("of {:.0f} tokens, the worst lies {:.2f} below the model's choice, all together {:.2f}, and their "
                    "log-probabilities are off by {:.3f}",
                    deviation.tokens, deviation.worst_gap, deviation.summed_gap, deviation.log_prob_error)};
}

}  // namespace lullwork
