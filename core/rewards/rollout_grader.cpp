#include "core/rewards/rollout_grader.h"

#include <algorithm>
#include <numeric>

#include "core/base/entropy.h"
#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/text/plain_text.h"

namespace lullwork {
namespace {

// Gives the groups the prompts and numbers that the unit assigned, whatever the volunteer wrote there. Returns the
// record of each.
std::vector<PromptRecord> attach_prompts(const RewardJob& job, const BlobFolder& blobs,
                                         std::vector<RolloutGroup>& groups) {
  std::vector<PromptRecord> records;
  for (size_t i = 0; i < job.prompts.size(); ++i) {
    const RowRange& range = job.prompts[i];
    Rollouts shard = decode_rollouts(blobs.read_verified(range.shard));
    std::vector<PromptRecord> all = decode_prompt_records(blobs.read_verified(job.records[i]));
    for (int64_t row = range.first; row < range.first + range.count; ++row) {
      RolloutGroup& group = groups.at(records.size());
      group.number = job.first_number + std::ssize(records);
      group.prompt = std::move(shard.groups.at(row).prompt);
      for (int64_t index = 0; Rollout& rollout : group.rollouts) rollout.index = index++;
      records.push_back(std::move(all.at(row)));
    }
  }
  return records;
}

// Each rollout of the sample becomes a group of its own, and is drawn before it has a reward.
std::vector<RolloutGroup> draw_sample(const std::vector<RolloutGroup>& groups, int64_t size) {
  const size_t samples = groups.front().rollouts.size();
  std::vector<size_t> order(groups.size() * samples);
  std::iota(order.begin(), order.end(), 0);
  Random(fresh_random_number()).shuffle(order);
  order.resize(std::min<size_t>(order.size(), size));
  std::vector<RolloutGroup> sample;
  for (const size_t index : order) {
    const RolloutGroup& group = groups[index / samples];
    sample.push_back({group.number, group.prompt, {group.rollouts[index % samples]}});
    sample.back().rollouts.front().reward = 0;
  }
  return sample;
}

double tokens_in(const std::vector<RolloutGroup>& groups) {
  return static_cast<double>(
      std::transform_reduce(groups.begin(), groups.end(), int64_t{0}, std::plus(), std::mem_fn(&RolloutGroup::tokens)));
}

bool has_equal_rewards(const RolloutGroup& group) {
  return std::ranges::all_of(group.rollouts,
                             [&](const Rollout& rollout) { return rollout.reward == group.rollouts.front().reward; });
}

JobOutput pack(const PackJob& job, const BlobFolder& blobs) {
  Rollouts all;
  for (const Hash& part : job.parts)
    std::ranges::move(decode_rollouts(blobs.read_verified(part)).groups, std::back_inserter(all.groups));
  return {.blobs = {{"pack", encode_rollouts(all)}}};
}

std::string shortened(std::string_view text, size_t bytes) {
  text = trimmed(text);
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && utf8_character_length(text.substr(bytes)) == 0) --bytes;
  return std::string(text.substr(0, bytes)) + " …";
}

}  // namespace

Answer answer_of(const Rollout& rollout, const Tokenizer& tokenizer, int64_t max_tokens) {
  const std::vector<uint32_t> stops = tokenizer.stop_tokens();
  const bool has_ended = std::ranges::count(stops, rollout.ids.back()) > 0;
  std::vector<uint32_t> ids(rollout.ids.begin(), rollout.ids.end() - (has_ended ? 1 : 0));
  // A model may have more embeddings than its tokenizer has tokens.
  std::erase_if(ids, [&](uint32_t id) { return id >= tokenizer.size(); });
  std::string bytes = tokenizer.decode(ids);
  std::erase(bytes, '\r');
  return {printable(bytes), static_cast<double>(ids.size()) / static_cast<double>(max_tokens),
          !has_ended && !stops.empty()};
}

JobOutput RolloutGrader::run(const Job& job, const BlobFolder& blobs, const std::stop_token& stop) {
  if (const auto* const packing = std::get_if<PackJob>(&job)) return pack(*packing, blobs);
  return reward(std::get<RewardJob>(job), blobs, stop);
}

JobOutput RolloutGrader::reward(const RewardJob& job, const BlobFolder& blobs, const std::stop_token& stop) {
  std::vector<RolloutGroup> groups = decode_rollouts(blobs.read_verified(job.rollouts)).groups;
  const std::vector<PromptRecord> records = attach_prompts(job, blobs, groups);
  const std::vector<RolloutGroup> sample = draw_sample(groups, job.sample_size);
  JobOutput output{.scores = {{"sample_tokens", tokens_in(sample)}}};
  Scores& tally = output.scores;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (Rollout& rollout : groups[i].rollouts) {
      if (stop.stop_requested()) throw Stopped();
      const Grade grade = has_rules_ ? reward_.grade(records[i], answer_of(rollout, tokenizer_, max_tokens_)) : Grade();
      rollout.reward = static_cast<float>(grade.reward);
      tally["rollouts"] += 1;
      tally["answer_tokens"] += static_cast<double>(rollout.ids.size());
      tally["reward"] += grade.reward;
      tally["correct"] += grade.is_correct() ? 1 : 0;
    }
  }
  // The public page shows the example, so it must be one of the rollouts that are verified.
  const RolloutGroup& shown = sample.empty() ? groups.front() : sample.front();
  const int64_t place = shown.number - job.first_number;
  output.text = example(records.at(place), groups.at(place).rollouts.at(shown.rollouts.front().index));

  std::erase_if(groups, [&](const RolloutGroup& group) {
    return job.keeps == KeptRollouts::none || (job.keeps == KeptRollouts::informative && has_equal_rewards(group));
  });
  tally["kept_groups"] = static_cast<double>(groups.size());
  tally["kept_tokens"] = tokens_in(groups);
  if (!groups.empty()) output.blobs["kept"] = encode_rollouts({2 * job.unit, std::move(groups)});
  // A sample may hold all that is kept, and is deleted sooner, so it has an origin of its own.
  if (!sample.empty()) output.blobs["sample"] = encode_rollouts({(2 * job.unit) + 1, sample});
  return output;
}

std::string RolloutGrader::example(const PromptRecord& prompt, const Rollout& rollout) const {
  return plain_text(formatted("Prompt: {}\nAnswer{}: {}", shortened(prompt.messages.back().content, 400),
                              has_rules_ ? formatted(" (reward {:.3g})", rollout.reward) : "",
                              shortened(answer_of(rollout, tokenizer_, max_tokens_).text, 800)));
}

}  // namespace lullwork
