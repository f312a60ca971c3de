// Names the rollouts that a job reads from blobs, and says how much of a volunteer's PC they may take.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

// No unit generates or reads more tokens of rollouts than this.
constexpr int64_t max_rollout_tokens = 16 << 20;

struct RolloutSet {
  std::vector<Hash> blobs;
  // The blobs hold no more tokens than this, if each prompt counts once for each of its rollouts.
  int64_t tokens = 0;

  Json to_json() const;
  static RolloutSet from_json(const Json& json, size_t max_blobs);
  std::vector<InputLimit> input_limits() const;
  int64_t memory_bytes() const;
  bool operator==(const RolloutSet&) const = default;
};

}  // namespace lullwork
