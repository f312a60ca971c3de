// How each kind of job tells whether two results of it came from the same work. Honest devices differ a little.
#pragma once

#include "core/jobs/job_output.h"
#include "core/tensors/updates/fingerprint.h"

namespace lullwork {

// The output must have passed check_output().
Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret);

// That to which the size of its result is about proportional: the sum of its learning rates, or the rows of a gradient.
// Zero if it gives only scores.
double stride_of(const Job& job);

// Honest results of two different jobs of this kind are never more alike.
double copy_likeness(const Job& job);

// What is judged in a delta. The last three are ratios to the replay.
struct DeltaFigures {
  double cosine = 1;
  double size = 1;
  double largest_value = 1;
  // Of the tensor whose sizes differ most, with the larger size on top.
  double furthest_tensor = 1;
};

DeltaFigures delta_figures(const Fingerprint& claimed, const Fingerprint& replayed);

struct Comparison {
  // What is unclear proves nothing either way.
  enum class Finding : uint8_t { same, unclear, different };

  Finding finding = Finding::unclear;
  // The figures, in words.
  std::string detail;
};

// Compares by fixed limits. Those are enough to pass a result or to dispute it, but only judge() may convict.
Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed);

// What a referee got for a job. The angle between the two shows how far honest results of this very job spread.
struct Replays {
  Fingerprint first;
  // Computed in second_replay_precision().
  std::optional<Fingerprint> second;
};

// bf16 is the coarsest precision that honest volunteers use, so one of the two replays is always in bf16.
std::string second_replay_precision(std::string_view first_precision);

// Like compare(), but the limits on direction widen with the honest spread. It returns nothing if there is no second
// replay and one could change the finding.
std::optional<Comparison> judge(const Job& job, const Fingerprint& claimed, const Replays& replays);

}  // namespace lullwork
