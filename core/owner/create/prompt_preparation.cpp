#include "core/owner/create/prompt_preparation.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

constexpr int64_t sampled_prompt_bytes = 4'000'000;
constexpr int64_t tried_references = 100;
constexpr size_t measured_references = 2000;

int64_t percentile_99(std::vector<int64_t> lengths) {
  if (lengths.empty()) return 0;
  const auto place = lengths.begin() + (std::ssize(lengths) * 99 / 100);
  std::ranges::nth_element(lengths, place);
  return *place;
}

int64_t tokens_of(const std::vector<Prompt>& prompts) {
  int64_t tokens = 0;
  for (const Prompt& prompt : prompts) tokens += std::ssize(prompt.ids);
  return tokens;
}

// A project can be served from any folder, so the program's path must not depend on the current one.
void locate_reward_program(Draft& draft) {
  const std::string& program = draft.settings.reward.program;
  if (program.empty()) return;
  if (!std::filesystem::is_regular_file(program))
    fail<UsageError>("There is no reward program {}. Name an executable file.", program);
  draft.request.settings.emplace_back("reward.program", std::filesystem::absolute(program).lexically_normal().string());
  draft.recompute_settings();
}

void require_useful_reward(const Draft& draft, const RewardCheck& check) {
  const RewardSettings& reward = draft.settings.reward;
  if (!draft.settings.method->traits().trains_weights) return;
  if (reward.rules.empty()) {
    fail<UsageError>(
        "The method {} learns from a reward, and the data has no short or final answers from which one could be "
        "chosen. "
        "Name one with --reward, --reward-pattern or --reward-program.",
        draft.settings.method->name());
  }
  const RewardRule first = reward.rules.front().rule;
  const bool compares = first == RewardRule::number || first == RewardRule::exact || first == RewardRule::choice;
  if (compares && check.tried > 0 && check.correct == 0)
    fail<UsageError>("The reward rule {} finds nothing to compare with in the data's answers.\n{}", first,
                     trimmed(describe(check)));
}

}  // namespace

PromptFacts prompt_facts_of(const PromptSet& set, const Tokenizer& tokenizer) {
  std::vector<int64_t> references;
  for (const Prompt& prompt : set.training) {
    if (references.size() == measured_references) break;
    if (!prompt.record.reference.empty()) references.push_back(std::ssize(tokenizer.encode(prompt.record.reference)));
  }
  return {.count = std::llround(static_cast<double>(set.training.size()) / set.fraction_read),
          .mean_tokens = static_cast<double>(tokens_of(set.training)) / static_cast<double>(set.training.size()),
          // A few very long prompts should not make every row long.
          .long_tokens = std::min(set.report.fitting_context, 2 * set.report.p99_conversation_tokens),
          .reference_tokens = percentile_99(references),
          .reward_rules = reward_rules_text(suggested_rules(set.training))};
}

void draft_prompts(Draft& draft, const std::stop_token& stop) {
  const PromptSet sample = read_prompts(draft.corpus, {.sample_bytes = sampled_prompt_bytes}, {.stop = stop});
  draft.facts.prompts = prompt_facts_of(sample, draft.corpus.tokenizer);
  draft.recompute_settings();
  locate_reward_program(draft);
  const ProjectSettings& settings = draft.settings;
  const RewardCheck check = check_reward(settings.reward, sample.training, draft.corpus.tokenizer,
                                         settings.method->preparation().answer_tokens, tried_references);
  require_useful_reward(draft, check);
  draft.reward_note = describe(check);
}

PromptSet store_prompts(Draft& draft, const BlobFolder& blobs, const CreationMonitor& monitor, PreparedData& data) {
  const ProjectSettings& settings = draft.settings;
  const bool trains = settings.method->traits().trains_weights;
  PromptSet set = read_prompts(draft.corpus,
                               {.max_tokens = settings.model.context - settings.method->preparation().answer_tokens,
                                .needs_reference = trains && settings.reward.needs_reference(),
                                .holds_out = trains},
                               monitor.observer_for("Reading the prompts"));
  if (trains && set.held_out.empty()) {
    if (set.tokens_trained_before > 0)
      fail(
          "The model has been trained on these prompts before, so none can measure it fairly. Name others with "
          "--holdout.");
    fail("There are too few prompts to hold a tenth of them out: {}. Add more, or name some with --holdout.",
         set.training.size());
  }
  if (trains) {
    Random(settings.seed).shuffle(set.training);
    Random(0).shuffle(set.held_out);
  }
  const auto store = [&](const std::vector<Prompt>& prompts, int64_t origin, Rows& rows) {
    for (const PromptShard& shard : write_prompts(
             prompts, origin, blobs, origin == 0 ? monitor.observer_for("Storing the prompts") : ProgressObserver())) {
      rows.push_back(shard.prompts);
      data.prompt_records[shard.prompts.shard] = shard.records;
    }
  };
  store(set.training, 0, data.training);
  if (trains) store(set.held_out, 1, data.held_out);
  data.chats = true;
  data.prompt_tokens = static_cast<double>(tokens_of(set.training)) / static_cast<double>(set.training.size());
  draft.facts.prompts.count = std::ssize(set.training);
  draft.facts.prompts.held_out = std::ssize(set.held_out);
  draft.recompute_settings();
  set.training = set.held_out = {};
  return set;
}

}  // namespace lullwork
