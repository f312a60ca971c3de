// Runs the jobs that a server does itself: it rewards the rollouts of each unit, and packs those that are stored.
#pragma once

#include "core/jobs/job.h"
#include "core/rewards/reward.h"
#include "core/tensors/files/rollouts.h"

namespace lullwork {

// Decodes a rollout, without the token that ended it. The text is valid UTF-8.
Answer answer_of(const Rollout& rollout, const Tokenizer& tokenizer, int64_t max_tokens);

// Only one thread may use a RolloutGrader at a time.
class RolloutGrader {
 public:
  RolloutGrader(const RewardSettings& settings, const Path& folder, Log log, Tokenizer tokenizer, int64_t max_tokens)
      : reward_(settings, folder, std::move(log)),
        has_rules_(!settings.rules.empty()),
        tokenizer_(std::move(tokenizer)),
        max_tokens_(max_tokens) {}

  // The job must be a RewardJob or a PackJob. The output of a RewardJob has one prompt with its answer as its text.
  JobOutput run(const Job& job, const BlobFolder& blobs, const std::stop_token& stop);

 private:
  JobOutput reward(const RewardJob& job, const BlobFolder& blobs, const std::stop_token& stop);
  std::string example(const PromptRecord& prompt, const Rollout& rollout) const;

  Reward reward_;
  bool has_rules_;
  Tokenizer tokenizer_;
  int64_t max_tokens_;
};

}  // namespace lullwork
