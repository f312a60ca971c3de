// A Reward scores answers by an owner's rules. Only one thread may use it at a time.
#pragma once

#include "core/rewards/regex.h"
#include "core/rewards/reward_program.h"
#include "core/rewards/reward_settings.h"

namespace lullwork {

struct Answer {
  std::string text;
  // This is the answer's length as a share of the limit.
  double length = 0;
  // An answer that was cut off at the limit scores 0 by every rule, whatever it has said so far.
  bool is_cut_off = false;
};

struct Grade {
  // Each rule has its own score here, before its weight. Only a program's can lie outside 0 to 1.
  std::vector<double> scores;
  double reward = 0;

  bool is_correct() const { return !scores.empty() && scores.front() >= 1; }
};

class Reward {
 public:
  // The path of a program is relative to `folder`.
  Reward(RewardSettings settings, const Path& folder, Log log);

  Grade grade(const PromptRecord& prompt, const Answer& answer);

 private:
  double score(RewardRule rule, const PromptRecord& prompt, const Answer& answer);
  bool matches_pattern(std::string_view answer, std::string_view reference) const;

  RewardSettings settings_;
  Regex pattern_;
  RewardProgram program_;
};

// Returns the rule that suits the reference answers of these prompts, or no rule if most have none.
std::vector<WeightedRule> suggested_rules(std::span<const Prompt> prompts);

}  // namespace lullwork
