// Estimates what a project asks of one volunteer.
#pragma once

#include "core/models/recipes/recipe.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct Workload {
  ModelShape model;
  Recipe recipe;
  // The units that share a round.
  int64_t volunteers = 1;
  // Of the files that never change: those under an adapter, or the parents of a merge.
  int64_t base_bytes = 0;
  // Of the smallest unit.
  ModelPartition share;
  // A round's results from one volunteer, and what leads it to the next round. Both are a coded delta unless given.
  std::optional<int64_t> result_bytes;
  std::optional<int64_t> update_bytes;
  // Rounds that end while one unit is trained.
  int64_t rounds_in_unit = 1;
};

// In bytes.
struct Sizes {
  int64_t base = 0;
  int64_t snapshot = 0;
  // What one volunteer holds of that.
  int64_t held = 0;
  int64_t result = 0;
  int64_t update = 0;
  int64_t unit_shards = 0;
  // The signed messages of a round, with the manifest, and their headers.
  int64_t messages = 12'000;
};

// A volunteer's line of 20 Mbit/s.
constexpr double assumed_bytes_per_second = 20e6 / 8;
// For asking, folding and answering.
constexpr double assumed_pause_seconds = 1;

int64_t gpu_memory_bytes(const ModelShape& model, const ModelPartition& share);
// The one that takes most of that.
ModelPartition largest_by_memory(const ModelShape& model, const std::vector<ModelPartition>& shares);

Sizes sizes_of(const Workload& workload);
int64_t shard_bytes(const ModelShape& model, int64_t rows);
// On a mid-range card, which sustains 20 TFLOP/s.
double training_seconds(const ModelShape& model, int64_t tokens);
double working_seconds(const Workload& workload, int64_t tokens);

// Without a measured round, it assumes a mid-range card on a 20 Mbit/s line.
Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds);

}  // namespace lullwork
