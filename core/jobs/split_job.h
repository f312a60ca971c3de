// A split job is trained in separate parts, whose deltas are then joined into one. The result is the same whether
// several devices train the parts at once or one device trains them in turn.
#pragma once

#include "core/jobs/kinds/train_job.h"

namespace lullwork {

// A job can be split into at most this many parts.
constexpr int64_t max_split = 16;

// None of the returned jobs has a split of its own.
std::vector<TrainJob> split_into_parts(const TrainJob& job);

// Averages the parts' deltas and losses, weighted by their rows, and codes the mean delta again.
JobOutput join_part_outputs(const TrainJob& job, const std::vector<JobOutput>& parts);

}  // namespace lullwork
