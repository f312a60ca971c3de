#include "core/jobs/rollout_sets.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/tensors/files/rollouts.h"

namespace lullwork {

Json RolloutSet::to_json() const { return {{"blobs", blobs}, {"tokens", tokens}}; }

RolloutSet RolloutSet::from_json(const Json& json, size_t max_blobs) {
  RolloutSet set{hashes_field(json, "blobs"), integer_field(json, "tokens", 1, max_rollout_tokens)};
  if (set.blobs.empty() || set.blobs.size() > max_blobs)
    fail("The job must name from 1 to {} blobs of rollouts.", max_blobs);
  return set;
}

std::vector<InputLimit> RolloutSet::input_limits() const {
  std::vector<InputLimit> limits;
  limits.reserve(blobs.size());
  // A rollout and its prompt have at least two tokens.
  for (const Hash& blob : blobs)
    limits.push_back({"set of rollouts", blob, max_rollouts_bytes(tokens / 2, tokens / 2, tokens)});
  return limits;
}

// The trainer holds each token as it was decoded, again in a row, and once more with its advantage or its noise.
int64_t RolloutSet::memory_bytes() const { return 48 * tokens; }

}  // namespace lullwork
