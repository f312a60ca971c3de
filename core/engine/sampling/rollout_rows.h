// Reads the rollouts that a job names, and packs them into rows of the kind that training and evaluation take.
#pragma once

#include "core/engine/engine.h"
#include "core/tensors/files/rollouts.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

// Returns one entry for each blob. Throws an Error if the rollouts do not fit the model, or exceed the stated tokens.
std::vector<Rollouts> load_rollouts(const RolloutSet& set, const ModelShape& shape, const JobContext& context);

struct RolloutRef {
  const RolloutGroup* group = nullptr;
  const Rollout* rollout = nullptr;
  // The caller may tell its rollouts apart by this.
  size_t tag = 0;
};

struct RolloutRows {
  // Each rollout follows its prompt as a document of its own, and only the rollout's tokens are scored.
  Shard rows;
  // The rollouts lie in the rows in this order.
  std::vector<RolloutRef> order;
};

RolloutRows pack_rollouts(std::vector<RolloutRef> rollouts, int64_t context);

// Returns the model with its documents kept apart, as packed rollouts need.
ModelRef with_separate_documents(ModelRef model);

}  // namespace lullwork
