// Tries a reward on the data's own answers, which shows an owner whether it can tell right from wrong.
#pragma once

#include "core/rewards/reward.h"

namespace lullwork {

struct RewardCheck {
  struct Rule {
    WeightedRule rule;
    // These are the mean scores of each prompt's own reference answer, and of the next prompt's.
    double own = 0;
    double other = 0;
  };
  struct Miss {
    std::string prompt;
    std::string reference;
  };

  // This many prompts with a reference answer were tried.
  int64_t tried = 0;
  int64_t correct = 0;
  std::vector<Rule> rules;
  // These are the first few reference answers that do not count as correct.
  std::vector<Miss> misses;
};

// Tries up to `limit` prompts. A program that does not work is an Error, even if no prompt has a reference.
RewardCheck check_reward(const RewardSettings& settings, std::span<const Prompt> prompts, const Tokenizer& tokenizer,
                         int64_t max_answer_tokens, int64_t limit);
std::string describe(const RewardCheck& check);
Json reward_check_to_json(const RewardCheck& check);

}  // namespace lullwork
