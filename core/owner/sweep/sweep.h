// A sweep measures, on an owner's own data, how many volunteers can take how many local steps before averaging their
// deltas stops working.
#pragma once

#include "core/owner/create/draft.h"
#include "core/owner/sweep/ideal_crowd.h"

namespace lullwork {

constexpr size_t max_sweep_values = 8;

struct SweepRequest {
  // The table and the plot are written to this project's folder.
  NewProject project;
  // Each of these two is sorted, and has no value twice.
  std::vector<int64_t> volunteers;
  std::vector<int64_t> steps;
  // On a CPU, the threads are divided among several cells that train at the same time.
  TrainerOptions trainer;
};

struct SweepCell {
  int64_t volunteers = 0;
  int64_t steps = 0;
  int64_t rows_per_step = 0;
  CrowdOutcome outcome;
};

struct Sweep {
  std::string model;
  int64_t tokens = 0;
  // The baseline is one process with the same optimisers, and the batch size that `init` gives the default number of
  // volunteers.
  int64_t baseline_rows_per_step = 0;
  std::optional<double> baseline_loss;
  // The cells are sorted by volunteers, and then by steps.
  std::vector<SweepCell> cells;

  // Returns 0.01 for a loss that is 1% above the baseline's.
  std::optional<double> gap_of(const SweepCell& cell) const;
};

// Each cell has the recipe that `init` would give it. The folder appears only when all cells are done.
Sweep run_sweep(const SweepRequest& request, const CreationMonitor& monitor);

}  // namespace lullwork
