// How each kind of job tells whether two results of it came from the same work. Honest devices differ a little.
#pragma once

#include "core/jobs/job_output.h"
#include "core/tensors/fingerprint.h"

namespace lullwork {

// The output must have passed check_output().
Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret);

// The sum of the job's learning rates, to which the size of its delta is about proportional. Zero if it has no delta.
double stride_of(const Job& job);

struct Comparison {
  // What is unclear proves nothing either way.
  enum class Finding : uint8_t { same, unclear, different };

  Finding finding = Finding::unclear;
  // The figures, in words.
  std::string detail;
};

Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed);

}  // namespace lullwork
