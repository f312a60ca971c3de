// Says how a model is trained: the size of its rounds, its learning rates and their schedule.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

struct Recipe {
  // This is the standard deviation of the initial weights.
  double deviation = 0.04;
  // Every unit of a round takes this many steps.
  int64_t steps = 25;
  // This is the batch size of the whole crowd, in rows.
  int64_t rows_per_step = 0;
  // One unit has at least this many rows in each step, since cutting a round into more units costs loss.
  int64_t min_rows = 3;
  int64_t warmup_steps = 50;
  // The learning rate falls to zero over this last fraction of the steps.
  double decay_share = 0.4;
  // Each unit starts with fresh optimiser state, so it ramps its learning rate up over this many steps.
  int64_t ramp_steps = 4;
  double outer_rate = 0.8;
  double outer_momentum = 0.6;
  // Every point of the loss curve is measured on this many held-out rows, which are the same each time.
  int64_t sample_rows = 128;
  OptimiserSettings optimiser;
  // A delta has 1 or 2 bits a weight.
  int64_t delta_bits = 2;
  // A device gets enough rows to train for this long, so that fast devices do not divide a round that one of them
  // finishes sooner alone.
  double min_unit_seconds = 0;
  // Unless this is zero, the project ends early once its best round lies this many rounds back.
  int64_t patience = 0;

  // Returns the revision of the job fields that a volunteer must know.
  int64_t job_revision() const { return delta_bits != 2 || optimiser.table_rate > 0 ? 2 : 1; }
};

}  // namespace lullwork
