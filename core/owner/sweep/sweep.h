// How many volunteers can train apart for how many steps, on an owner's own data, before averaging stops working.
#pragma once

#include "core/owner/create/draft.h"
#include "core/owner/sweep/ideal_crowd.h"

namespace lullwork {

constexpr size_t max_sweep_values = 8;

struct SweepRequest {
  // Its folder is where the table and the plot go.
  NewProject project;
  // Each is sorted, and has no value twice.
  std::vector<int64_t> volunteers;
  std::vector<int64_t> steps;
  // On a CPU, each of its threads takes cells of its own.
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
  // One process with the same optimisers, and the batch that `init` gives the usual crowd.
  int64_t baseline_rows_per_step = 0;
  std::optional<double> baseline_loss;
  // By volunteers, and then by steps.
  std::vector<SweepCell> cells;

  // 0.01 for a loss that is 1% above the baseline's.
  std::optional<double> gap_of(const SweepCell& cell) const;
};

// Each cell has the recipe that `init` would give it. The folder appears once all are done.
Sweep run_sweep(const SweepRequest& request, const CreationWatch& watch);

}  // namespace lullwork
