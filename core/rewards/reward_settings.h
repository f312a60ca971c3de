// Says how an owner wants answers to be rewarded.
#pragma once

#include <vector>

#include "core/base/enum_names.h"
#include "core/base/settings/setting.h"

namespace lullwork {

// docs/rollouts.md explains each rule.
enum class RewardRule : uint8_t { number, exact, choice, pattern, json, length, program };
constexpr auto enum_names(RewardRule /*tag*/) {
  return std::array{"number", "exact", "choice", "pattern", "json", "length", "program"};
}

struct WeightedRule {
  RewardRule rule = RewardRule::number;
  double weight = 1;
};

// reward_settings() explains each member.
struct RewardSettings {
  std::vector<WeightedRule> rules;
  std::string pattern;
  std::string program;
  double program_seconds = 10;

  bool uses(RewardRule rule) const;
  // Returns true if a rule compares an answer with its prompt's reference answer.
  bool needs_reference() const;
};

// Reads a list such as "number, length=0.1". The word "none" gives an empty list.
std::vector<WeightedRule> parse_reward_rules(std::string_view text);
std::string reward_rules_text(const std::vector<WeightedRule>& rules);

// Returns the settings whose keys begin with "reward.", which refer to the argument.
std::vector<Setting> reward_settings(RewardSettings& settings);
// Throws an Error if a rule lacks its pattern or program, or if one of those would go unused.
void validate(const RewardSettings& settings);

}  // namespace lullwork
