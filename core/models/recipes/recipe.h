// How a model is trained: the size of its rounds, its learning rates and their schedule.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

struct Recipe {
  // Of the first weights.
  double deviation = 0.04;
  // Every unit of a round takes this many steps.
  int64_t steps = 25;
  // The whole crowd's rows in one step.
  int64_t rows_per_step = 0;
  // The fewest rows a step that one unit may have: cutting a round more ways costs loss.
  int64_t min_rows = 3;
  int64_t warmup_steps = 50;
  // The last share of the steps, over which the rate falls to zero.
  double decay_share = 0.4;
  // Fresh optimisers have no history, so each unit eases in over this many steps.
  int64_t ramp_steps = 4;
  double outer_rate = 0.8;
  double outer_momentum = 0.6;
  // Every point of the loss curve is measured on this many held-out rows, which are the same each time.
  int64_t sample_rows = 128;
  OptimiserSettings optimiser;
};

}  // namespace lullwork
