// A RewardJob gives each rollout of one unit its reward. It runs in the server, since the reference answers never leave
// the owner. It produces the scores that RolloutTally lists, and these blobs unless they would be empty:
// - "kept" has the rollouts that the method wants, with their prompts and rewards.
// - "sample" has the rollouts that are to be verified. They are drawn at random, so no volunteer can foresee them.
#pragma once

#include "core/base/enum_names.h"
#include "core/jobs/job_kind.h"

namespace lullwork {

// A group is informative unless all its rewards are equal.
enum class KeptRollouts : uint8_t { none, informative, all };
constexpr auto enum_names(KeptRollouts /*tag*/) { return std::array{"none", "informative", "all"}; }

struct RewardJob {
  static constexpr const char* kind = "reward";
  static constexpr RunBy run_by = RunBy::server;

  int64_t unit = 0;
  // This is the unit's result.
  Hash rollouts;
  // These two are those of the unit's RolloutJob.
  Rows prompts;
  int64_t first_number = 0;
  // Each range of the prompts has the blob of its shard's records here.
  std::vector<Hash> records;
  KeptRollouts keeps = KeptRollouts::none;
  int64_t sample_size = 0;

  Json to_json() const;
  static RewardJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(rollouts, prompts, records); }
  bool operator==(const RewardJob&) const = default;
};

}  // namespace lullwork
