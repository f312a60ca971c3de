// Tells whether two results of a job came from the same work, given that honest devices differ a little. Each kind of
// job sets its own limits. A function that takes a job throws an Error if the job is not for volunteers.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

// Returns false for generated text, which honest devices do not reproduce. A method has such a result verified instead.
bool can_be_replayed(const Job& job);
ScreeningRule screening_of(const Job& job);

// The output must have passed check_output().
Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret);

// Compares by fixed limits. Those are enough to pass a result or to dispute it, but only judge() may convict.
Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed);

// Holds a referee's results for one job. The angle between the two shows how far honest results of this job spread.
struct Replays {
  Fingerprint first;
  // The second replay is computed in second_replay_precision().
  std::optional<Fingerprint> second;
};

// bf16 is the coarsest precision that honest volunteers use, so one of the two replays is always in bf16.
std::string second_replay_precision(std::string_view first_precision);

// Compares as compare() does, except that the limits on direction widen with the honest spread. Returns nothing if
// there is no second replay and one could change the finding.
std::optional<Comparison> judge(const Job& job, const Fingerprint& claimed, const Replays& replays);

}  // namespace lullwork
