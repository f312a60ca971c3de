#include "core/engine/sampling/rollout_rows.h"

#include <algorithm>

namespace lullwork {

std::vector<Rollouts> load_rollouts(const RolloutSet& set, const ModelShape& shape, const JobContext& context) {
  std::vector<Rollouts> all;
  int64_t tokens = 0;
  for (const Hash& blob : set.blobs) {
    for (const RolloutGroup& group :
         all.emplace_back(decode_rollouts(context.read_blob(blob), shape.vocabulary)).groups) {
      if (group.prompt.empty() || group.rollouts.empty())
        fail("The blob {} has a group without a prompt or an answer.", blob);
      for (const Rollout& rollout : group.rollouts) {
        if (std::ssize(group.prompt) + std::ssize(rollout.ids) > shape.context)
          fail("The blob {} has a rollout that does not fit the context of {} tokens.", blob, shape.context);
      }
      tokens += group.tokens();
    }
    if (all.back().groups.empty()) fail("The blob {} has no rollouts.", blob);
    if (tokens > set.tokens) fail("The rollouts have more than the {} tokens that the job states.", set.tokens);
  }
  return all;
}

// The longest rollouts come first, and each goes into the fullest row that has room for it.
RolloutRows pack_rollouts(std::vector<RolloutRef> rollouts, int64_t context) {
  const auto length = [](const RolloutRef& ref) {
    return std::ssize(ref.group->prompt) + std::ssize(ref.rollout->ids);
  };
  std::ranges::stable_sort(rollouts, std::greater(), length);
  std::vector<std::vector<RolloutRef>> rows;
  std::multimap<int64_t, size_t> rows_by_room;
  for (const RolloutRef& ref : rollouts) {
    auto best = rows_by_room.lower_bound(length(ref));
    if (best == rows_by_room.end()) {
      best = rows_by_room.emplace(context + 1, rows.size());
      rows.emplace_back();
    }
    rows[best->second].push_back(ref);
    rows_by_room.emplace(best->first - length(ref), best->second);
    rows_by_room.erase(best);
  }
  RolloutRows packed{.rows = {.row_length = context + 1}};
  std::vector<Token>& tokens = packed.rows.tokens;
  for (const std::vector<RolloutRef>& row : rows) {
    const size_t end = tokens.size() + context + 1;
    for (const RolloutRef& ref : row) {
      const size_t first = tokens.size();
      for (const uint32_t id : ref.group->prompt)
        tokens.push_back({.id = id, .starts_document = tokens.size() == first});
      for (const uint32_t id : ref.rollout->ids) tokens.push_back({.id = id, .scored = true});
      packed.order.push_back(ref);
    }
    if (tokens.size() < end) tokens.push_back({.starts_document = true});
    tokens.resize(end);
  }
  return packed;
}

ModelRef with_separate_documents(ModelRef model) {
  model.shape.separate_documents = true;
  return model;
}

}  // namespace lullwork
