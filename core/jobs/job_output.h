// What a job gives back, and how each kind that a volunteer may run is checked.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

using Scores = std::map<std::string, double>;

struct JobOutput {
  // Name -> bytes.
  std::map<std::string, std::string> blobs;
  Scores scores;
  std::vector<uint32_t> ids;
};

// What a result of the job must hold.
struct ExpectedOutput {
  std::map<std::string, int64_t> blob_sizes;
  std::vector<std::string> scores;
};

// Refuses the kinds of job that are not for volunteers.
ExpectedOutput expected_output(const Job& job);

// What each of those kinds has.
EvaluateJob model_and_rows(const Job& job);

// Refuses output that is misshapen or not finite. It says nothing about whether the work was honest.
void check_output(const Job& job, const JobOutput& output);

}  // namespace lullwork
