// Runs a method to its end with one trainer, which stands in for equal volunteers who never leave.
#pragma once

#include "core/methods/method.h"
#include "core/storage/stored_job.h"

namespace lullwork {

struct CrowdOutcome {
  // On all the held-out rows. Nothing if training diverged.
  std::optional<double> loss;
  int64_t rounds = 0;
  // Fewer than the plan's volunteers, if a round cannot be cut so many ways.
  int64_t most_at_work = 0;
  // Deltas up and updates down, of all volunteers together.
  int64_t bytes = 0;
};

// The plan's blobs are in `prepared`, which is only read.
CrowdOutcome run_ideal_crowd(const std::string& method, MethodConfig plan, const BlobFolder& prepared, Trainer& trainer,
                             const std::stop_token& stop, const ProgressCallback& progress);

}  // namespace lullwork
