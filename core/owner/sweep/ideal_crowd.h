// This function runs a method to its end with one trainer, which stands in for equal volunteers who never leave.
#pragma once

#include "core/methods/method_spec.h"
#include "core/storage/stored_job.h"

namespace lullwork {

struct CrowdOutcome {
  // The loss is on all the held-out rows. There is none if training diverged.
  std::optional<double> loss;
  int64_t rounds = 0;
  // This is less than the number of volunteers if a round cannot be split into so many units.
  int64_t most_at_work = 0;
  // This counts the deltas that all volunteers upload and the updates that they download.
  int64_t traffic_bytes = 0;
};

// The blobs that the config names are in `prepared`, which is only read.
CrowdOutcome run_ideal_crowd(const MethodSpec& method, MethodConfig config, const BlobFolder& prepared,
                             Trainer& trainer, const std::stop_token& stop, const ProgressCallback& progress);

}  // namespace lullwork
