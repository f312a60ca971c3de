#include "core/engine/sampling/batch_sampler.h"

#include <algorithm>
#include <numeric>

#include "core/engine/backend/transfers.h"
#include "core/engine/sampling/token_draws.h"

namespace lullwork {
namespace {

// A CPU's arithmetic is saturated by a small batch, and a GPU's only by a large one.
constexpr int64_t cpu_sequences = 32;
constexpr int64_t gpu_sequences = 256;
constexpr int64_t cpu_cache_bytes = 1'000'000'000;
// No tensor of the cache is larger than a tensor of logits, which every supported driver can bind.
constexpr int64_t max_cache_tensor_bytes = 2 * gpu_logits;

// The slowest answers of earlier prompts keep those prompts in the cache, so there is room for twice the least number.
int64_t prompts_in_cache(int64_t sequences, int64_t samples) {
  return std::min(sequences, (2 * ((sequences + samples - 1) / samples)) + 1);
}

std::vector<int32_t> evenly_spaced(int64_t count, int64_t first, int64_t spacing) {
  std::vector<int32_t> numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = static_cast<int32_t>(first + (i * spacing));
  return numbers;
}

// The cache has a region for each prompt that is in use, followed by a region for each answer that is being written.
// A prompt's last token belongs to the answers' regions, so that every answer begins with an ordinary step.
class BatchSampler {
 public:
  BatchSampler(const DeviceModel& model, const RolloutJob& job, std::vector<RolloutGroup>& groups, int64_t sequences,
               int64_t longest_prompt)
      : model_(model),
        job_(job),
        groups_(groups),
        free_prompts_(evenly_spaced(prompts_in_cache(sequences, job.samples), 0, longest_prompt)),
        free_answers_(evenly_spaced(sequences, std::ssize(free_prompts_) * longest_prompt, job.max_tokens)),
        cache_(model.backend(), job.model.shape, free_answers_.back() + job.max_tokens, model.compute_type()) {}

  bool is_done() const { return running_.empty() && next_group_ == groups_.size(); }
  // An answer that has ended counts as if it had reached the limit.
  int64_t tokens_done() const { return tokens_done_; }

  void advance() {
    prefill(start_waiting_answers());
    extend_running_answers();
    retire_ended_answers();
  }

 private:
  struct Sequence {
    size_t group = 0;
    int64_t index = 0;
    int32_t first_slot = 0;
  };
  struct CachedPrompt {
    int32_t first_slot = 0;
    int64_t unfinished_answers = 0;
  };

  Rollout& rollout_of(const Sequence& sequence) { return groups_[sequence.group].rollouts[sequence.index]; }

  // Returns the groups whose prompts have yet to be put into the cache.
  std::vector<size_t> start_waiting_answers() {
    std::vector<size_t> new_groups;
    while (next_group_ < groups_.size() && !free_answers_.empty()) {
      std::vector<Rollout>& rollouts = groups_[next_group_].rollouts;
      if (rollouts.empty()) {
        if (free_prompts_.empty()) break;
        prompts_[new_groups.emplace_back(next_group_)] = {free_prompts_.back(), job_.samples};
        free_prompts_.pop_back();
      }
      running_.push_back({next_group_, std::ssize(rollouts), free_answers_.back()});
      free_answers_.pop_back();
      rollouts.push_back({.index = running_.back().index});
      if (std::ssize(rollouts) == job_.samples) ++next_group_;
    }
    return new_groups;
  }

  void prefill(const std::vector<size_t>& new_groups) {
    std::vector<int32_t> ids;
    std::vector<int32_t> positions;
    std::vector<int32_t> slots;
    for (const size_t group : new_groups) {
      const std::vector<uint32_t>& prompt = groups_[group].prompt;
      for (int32_t i = 0; i + 1 < std::ssize(prompt); ++i) {
        ids.push_back(static_cast<int32_t>(prompt[i]));
        positions.push_back(i);
        slots.push_back(prompts_.at(group).first_slot + i);
      }
      const bool is_full = std::ssize(ids) >= model_.micro_batch_rows() * job_.model.shape.context;
      if (ids.empty() || (!is_full && group != new_groups.back())) continue;
      model_.hidden(upload_for_cache(model_.backend(), cache_, ids, positions, slots, {}));
      for (std::vector<int32_t>* list : {&ids, &positions, &slots}) list->clear();
    }
  }

  void extend_running_answers() {
    std::vector<int32_t> ids;
    std::vector<int32_t> positions;
    std::vector<int32_t> slots;
    std::vector<int32_t> spans;
    std::vector<uint64_t> keys;
    for (const Sequence& sequence : running_) {
      const RolloutGroup& group = groups_[sequence.group];
      const std::vector<uint32_t>& written = rollout_of(sequence).ids;
      const auto shared = static_cast<int32_t>(group.prompt.size() - 1);
      const auto own = static_cast<int32_t>(written.size());
      ids.push_back(static_cast<int32_t>(written.empty() ? group.prompt.back() : written.back()));
      positions.push_back(shared + own);
      slots.push_back(sequence.first_slot + own);
      spans.insert(spans.end(), {prompts_.at(sequence.group).first_slot, shared, sequence.first_slot, own + 1});
      keys.push_back(noise_key(job_.seed, group.number, sequence.index, own));
    }
    const DeviceTensor hidden = model_.hidden(upload_for_cache(model_.backend(), cache_, ids, positions, slots, spans));
    const std::vector<TokenDraw> draws = draw_tokens(model_, hidden, keys, job_.temperature);
    for (size_t i = 0; i < running_.size(); ++i) {
      rollout_of(running_[i]).ids.push_back(draws[i].token);
      rollout_of(running_[i]).log_probs.push_back(draws[i].log_prob);
    }
    tokens_done_ += std::ssize(running_);
  }

  void retire_ended_answers() {
    std::erase_if(running_, [&](const Sequence& sequence) {
      const std::vector<uint32_t>& ids = rollout_of(sequence).ids;
      if (std::ssize(ids) < job_.max_tokens && std::ranges::count(job_.stop, ids.back()) == 0) return false;
      tokens_done_ += job_.max_tokens - std::ssize(ids);
      free_answers_.push_back(sequence.first_slot);
      if (CachedPrompt& prompt = prompts_.at(sequence.group); --prompt.unfinished_answers == 0) {
        free_prompts_.push_back(prompt.first_slot);
        prompts_.erase(sequence.group);
      }
      return true;
    });
  }

  const DeviceModel& model_;
  const RolloutJob& job_;
  std::vector<RolloutGroup>& groups_;
  // These two list the first slots of the regions that are free.
  std::vector<int32_t> free_prompts_;
  std::vector<int32_t> free_answers_;
  KvCache cache_;
  std::map<size_t, CachedPrompt> prompts_;
  std::vector<Sequence> running_;
  size_t next_group_ = 0;
  int64_t tokens_done_ = 0;
};

}  // namespace

int64_t sampling_batch_size(const Device& device, const RolloutJob& job, int64_t longest_prompt) {
  const ModelShape& shape = job.model.shape;
  const std::optional<int64_t> free_bytes = device.backend->free_bytes();
  // The other half of a GPU's free memory is for the activations and the logits.
  const int64_t budget = free_bytes ? *free_bytes / 2 : cpu_cache_bytes;
  const int64_t slot_bytes = shape.key_value_heads() * shape.head_width() * size_of(device.compute_type());
  const int64_t max_slots = std::min(budget / (2 * shape.layers), max_cache_tensor_bytes) / slot_bytes;
  int64_t sequences = std::min(job.rollouts(), device.is_gpu ? gpu_sequences : cpu_sequences);
  while (sequences > 1 &&
         (prompts_in_cache(sequences, job.samples) * longest_prompt) + (sequences * job.max_tokens) > max_slots)
    --sequences;
  return sequences;
}

void sample_rollouts(const DeviceModel& model, const RolloutJob& job, std::vector<RolloutGroup>& groups,
                     int64_t batch_size, const std::function<void(int64_t done, int64_t total)>& report_progress) {
  int64_t longest_prompt = 0;
  for (RolloutGroup& group : groups) {
    group.rollouts.clear();
    longest_prompt = std::max(longest_prompt, std::ssize(group.prompt));
  }
  for (BatchSampler sampler(model, job, groups, batch_size, longest_prompt); !sampler.is_done();) {
    sampler.advance();
    report_progress(sampler.tokens_done(), std::ssize(groups) * job.samples * job.max_tokens);
  }
}

}  // namespace lullwork
