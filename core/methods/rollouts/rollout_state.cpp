#include "core/methods/rollouts/rollout_state.h"

#include <algorithm>

namespace lullwork {

int64_t PromptQueue::remaining(int64_t end) const {
  int64_t count = end - next;
  for (const PromptSpan& span : requeued) count += span.count;
  return count;
}

PromptSpan PromptQueue::take(int64_t count, int64_t end) {
  if (requeued.empty()) {
    const PromptSpan fresh{next, std::min(count, end - next)};
    next += fresh.count;
    return fresh;
  }
  PromptSpan& rest = requeued.front();
  const PromptSpan taken{rest.first, std::min(count, rest.count)};
  rest = {rest.first + taken.count, rest.count - taken.count};
  if (rest.count == 0) requeued.erase(requeued.begin());
  return taken;
}

RolloutTally RolloutTally::from_scores(const Scores& scores) {
  const auto count = [&](const char* name) { return static_cast<int64_t>(scores.at(name)); };
  return {count("rollouts"), count("answer_tokens"), scores.at("reward"),
          count("correct"),  count("kept_groups"),   count("kept_tokens")};
}

void RolloutTally::add(const RolloutTally& other) {
  rollouts += other.rollouts;
  answer_tokens += other.answer_tokens;
  reward += other.reward;
  correct += other.correct;
  kept_groups += other.kept_groups;
  kept_tokens += other.kept_tokens;
}

std::optional<double> RolloutTally::mean(double total) const {
  return rollouts > 0 ? std::optional(total / static_cast<double>(rollouts)) : std::nullopt;
}

void RolloutState::add_blobs_to(std::set<Hash>& blobs) const {
  for (const auto& [id, unit] : graded) {
    blobs.insert(unit.sample);
    if (!unit.is_delivered && !unit.kept.empty()) blobs.insert(unit.kept);
  }
}

}  // namespace lullwork
