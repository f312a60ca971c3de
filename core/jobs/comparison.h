// How each kind of job tells whether two results of it came from the same work. Honest devices differ a little.
#pragma once

#include "core/jobs/job_output.h"
#include "core/tensors/fingerprint.h"

namespace lullwork {

// The output must have passed check_output().
Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret);

// That to which the size of its result is about proportional: the sum of its learning rates, or the rows of a gradient.
// Zero if it gives only scores.
double stride_of(const Job& job);

// Honest results of two different jobs of this kind are never more alike.
double copy_likeness(const Job& job);

struct Comparison {
  // What is unclear proves nothing either way.
  enum class Finding : uint8_t { same, unclear, different };

  Finding finding = Finding::unclear;
  // The figures, in words.
  std::string detail;
};

Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed);

}  // namespace lullwork
