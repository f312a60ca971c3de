#include "core/rewards/reward.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"
#include "core/rewards/final_answer.h"

namespace lullwork {
namespace {

// A bare number or string is valid JSON too, but rewarding that would teach a model to write nothing else.
bool is_json_document(std::string_view text) {
  return (text.starts_with('{') || text.starts_with('[')) && Json::accept(text);
}

bool agree(const std::optional<std::string>& answer, const std::optional<std::string>& reference) {
  return reference && answer == reference;
}

}  // namespace

Reward::Reward(RewardSettings settings, const Path& folder, Log log)
    : settings_(std::move(settings)),
      pattern_(settings_.pattern),
      program_(folder / settings_.program, settings_.program_seconds, std::move(log)) {}

Grade Reward::grade(const PromptRecord& prompt, const Answer& answer) {
  Grade grade;
  for (const auto& [rule, weight] : settings_.rules)
    grade.reward += weight * grade.scores.emplace_back(answer.is_cut_off ? 0 : score(rule, prompt, answer));
  return grade;
}

double Reward::score(RewardRule rule, const PromptRecord& prompt, const Answer& answer) {
  const std::string_view text = without_reasoning(answer.text);
  const std::string_view reference = without_reasoning(prompt.reference);
  bool passes = false;
  switch (rule) {
    case RewardRule::number:
      passes = agree(final_number(text), final_number(reference));
      break;
    case RewardRule::exact:
      passes = !reference.empty() && text == reference;
      break;
    case RewardRule::choice:
      passes = agree(final_choice(text), final_choice(reference));
      break;
    case RewardRule::pattern:
      passes = matches_pattern(trimmed(answer.text), trimmed(prompt.reference));
      break;
    case RewardRule::json:
      passes = is_json_document(text);
      break;
    case RewardRule::length:
      return std::clamp(1 - answer.length, 0.0, 1.0);
    case RewardRule::program:
      return program_.score(prompt, answer.text);
  }
  return passes ? 1 : 0;
}

// A reference in which the pattern does not occur is taken to be the group's text itself.
bool Reward::matches_pattern(std::string_view answer, std::string_view reference) const {
  const std::optional<std::string_view> found = pattern_.last_match(answer);
  if (!found || !pattern_.has_group()) return found.has_value();
  return trimmed(*found) == trimmed(pattern_.last_match(reference).value_or(reference));
}

std::vector<WeightedRule> suggested_rules(std::span<const Prompt> prompts) {
  static const Regex states_a_number(R"(\\boxed\{|####[ \t]*[-$]*\d|^[-$]*[\d.,/]+(?:[eE][-+]?\d+)?$)");
  const auto most = [&](const std::function<bool(std::string_view reference)>& holds) {
    const auto count = std::ranges::count_if(
        prompts, [&](const Prompt& prompt) { return holds(without_reasoning(prompt.record.reference)); });
    return 10 * count >= 9 * std::ssize(prompts);
  };
  if (most([](std::string_view text) { return final_choice(text).has_value(); })) return {{RewardRule::choice}};
  if (most([](std::string_view text) { return states_a_number.last_match(text).has_value(); }))
    return {{RewardRule::number}};
  // No model reproduces a long answer word for word.
  if (most([](std::string_view text) { return !text.empty() && text.size() <= 80; })) return {{RewardRule::exact}};
  return {};
}

}  // namespace lullwork
