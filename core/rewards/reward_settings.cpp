#include "core/rewards/reward_settings.h"

#include <algorithm>
#include <ranges>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/rewards/regex.h"

namespace lullwork {

bool RewardSettings::uses(RewardRule rule) const { return std::ranges::count(rules, rule, &WeightedRule::rule) > 0; }

bool RewardSettings::needs_reference() const {
  return uses(RewardRule::number) || uses(RewardRule::exact) || uses(RewardRule::choice) ||
         (uses(RewardRule::pattern) && Regex(pattern).has_group());
}

std::vector<WeightedRule> parse_reward_rules(std::string_view text) {
  const std::string list = lower_case(trimmed(text));
  std::vector<WeightedRule> rules;
  if (list == "none") return rules;
  for (const auto part : std::views::split(list, ',')) {
    const std::string_view item(part.begin(), part.end());
    const size_t equals = item.find('=');
    const std::string_view name = trimmed(item.substr(0, equals));
    const std::optional<RewardRule> rule = enum_named<RewardRule>(name);
    if (!rule) {
      const auto names = enum_names(RewardRule());
      fail<UsageError>(
          "There is no reward rule \"{}\". Choose from: {}. A rule may have a weight, as in number, length=0.1.",
          printable(name), joined({names.begin(), names.end()}, ", "));
    }
    if (std::ranges::count(rules, *rule, &WeightedRule::rule) > 0)
      fail<UsageError>("The reward rule {} is named twice.", name);
    double& weight = rules.emplace_back(WeightedRule{*rule}).weight;
    if (equals != std::string_view::npos)
      number_setting(formatted("The weight of {}", name), weight, -1000, 1000, "")
          .set_from_text(item.substr(equals + 1));
  }
  return rules;
}

std::string reward_rules_text(const std::vector<WeightedRule>& rules) {
  std::vector<std::string> items;
  items.reserve(rules.size());
  for (const auto& [rule, weight] : rules)
    items.push_back(weight == 1 ? name_of(rule) : formatted("{}={}", rule, weight));
  return items.empty() ? "none" : joined(items, ", ");
}

std::vector<Setting> reward_settings(RewardSettings& settings) {
  return {parsed_setting(
              "reward.rules", 256, [&] { return reward_rules_text(settings.rules); },
              [&](const std::string& line) { settings.rules = parse_reward_rules(line); },
              "An answer's reward is the weighted sum of these rules, and the first says whether it is correct."),
          text_setting("reward.pattern", settings.pattern, 0, 4096,
                       "The rule pattern looks for this regular expression. A group in it must equal the reference's."),
          text_setting("reward.program", settings.program, 0, 4096,
                       "The rule program runs this executable on the server's PC, and sends it each answer."),
          number_setting("reward.program_seconds", settings.program_seconds, 0.01, 3600,
                         "An answer scores 0 if the program takes longer than this many seconds for it.")};
}

void validate(const RewardSettings& settings) {
  for (const auto& [rule, value] :
       {std::pair{RewardRule::pattern, &settings.pattern}, {RewardRule::program, &settings.program}}) {
    if (settings.uses(rule) && value->empty())
      fail("The reward rule {0} needs a {0}. Give one with --reward-{0}, or as reward.{0}.", rule);
    if (!settings.uses(rule) && !value->empty())
      fail("The reward has a {0}, but its rules do not include {0}. Add it, or remove the {0}.", rule);
  }
  if (settings.uses(RewardRule::pattern)) Regex(settings.pattern).has_group();
}

}  // namespace lullwork
