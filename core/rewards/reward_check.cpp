#include "core/rewards/reward_check.h"

#include <nlohmann/json.hpp>

#include "core/base/text/plain_text.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr size_t max_misses = 3;

// The final answer stands at the end of a text.
std::string end_of(std::string_view text) {
  constexpr size_t shown_bytes = 100;
  if (text.size() <= shown_bytes) return plain_name(text, shown_bytes);
  text.remove_prefix(text.size() - shown_bytes);
  while (!text.empty() && utf8_character_length(text) == 0) text.remove_prefix(1);
  return "…" + plain_name(text, shown_bytes);
}

}  // namespace

RewardCheck check_reward(const RewardSettings& settings, std::span<const Prompt> prompts, const Tokenizer& tokenizer,
                         int64_t max_answer_tokens, int64_t limit) {
  Reward reward(settings, std::filesystem::current_path(), log_nowhere);
  std::vector<const PromptRecord*> records;
  for (const Prompt& prompt : prompts) {
    if (!prompt.record.reference.empty() && std::ssize(records) < limit) records.push_back(&prompt.record);
  }
  const auto as_answer = [&](const std::string& text) {
    return Answer{text, static_cast<double>(tokenizer.encode(text).size()) / static_cast<double>(max_answer_tokens)};
  };
  // Three failures in a row show that a program does not work at all.
  for (int i = 0; i < 3; ++i) reward.grade(prompts.front().record, as_answer("An answer."));

  RewardCheck check{.tried = std::ssize(records)};
  for (const WeightedRule& rule : settings.rules) check.rules.push_back({rule});
  for (size_t i = 0; i < records.size(); ++i) {
    const PromptRecord& record = *records[i];
    const Grade own = reward.grade(record, as_answer(record.reference));
    const Grade other = reward.grade(record, as_answer(records[(i + 1) % records.size()]->reference));
    for (size_t rule = 0; rule < check.rules.size(); ++rule) {
      check.rules[rule].own += own.scores[rule] / static_cast<double>(records.size());
      check.rules[rule].other += other.scores[rule] / static_cast<double>(records.size());
    }
    check.correct += own.is_correct() ? 1 : 0;
    if (!own.is_correct() && check.misses.size() < max_misses)
      check.misses.push_back({end_of(record.messages.back().content), end_of(record.reference)});
  }
  return check;
}

std::string describe(const RewardCheck& check) {
  if (check.rules.empty()) return "";
  if (check.tried == 0) return "The data has no answers of its own, so the reward could not be tried on them.\n";
  std::string text = formatted("The reward counts {} of {} of the data's own answers as correct.\n",
                               with_commas(check.correct), with_commas(check.tried));
  text += "  Rule     Weight  Own answer  Another prompt's answer\n";
  for (const auto& [rule, own, other] : check.rules)
    text += formatted("  {:<8}{:>7}{:>12.3f}{:>25.3f}\n", rule.rule, rule.weight, own, other);
  for (const auto& [prompt, reference] : check.misses)
    text += formatted("  Not correct: \"{}\", for the prompt \"{}\"\n", reference, prompt);
  return text;
}

Json reward_check_to_json(const RewardCheck& check) {
  Json json = {{"tried", check.tried}, {"correct", check.correct}, {"rules", Json::array()}, {"misses", Json::array()}};
  for (const auto& [rule, own, other] : check.rules)
    json["rules"].push_back({{"rule", rule.rule}, {"weight", rule.weight}, {"own", own}, {"other", other}});
  for (const auto& [prompt, reference] : check.misses)
    json["misses"].push_back({{"prompt", prompt}, {"reference", reference}});
  return json;
}

}  // namespace lullwork
