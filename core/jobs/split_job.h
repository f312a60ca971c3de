// A unit that several devices train apart, and whose deltas are joined into one. One device gets the same in turn.
#pragma once

#include "core/jobs/job_output.h"

namespace lullwork {

constexpr int64_t max_split = 16;

// None of them has a split.
std::vector<TrainJob> parts_of(const TrainJob& job);

// The mean by their rows, coded again.
JobOutput joined_output(const TrainJob& job, const std::vector<JobOutput>& parts);

}  // namespace lullwork
