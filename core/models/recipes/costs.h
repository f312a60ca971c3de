// Estimates what a project asks of one volunteer.
#pragma once

#include "core/architecture/memory_estimates.h"
#include "core/models/recipes/recipe.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct Workload {
  ModelShape model;
  Recipe recipe;
  // This many units share a round.
  int64_t volunteers = 1;
  // This is the size of the files that never change: the base under an adapter, or the parents of a merge.
  int64_t base_bytes = 0;
  // This is the partition that the smallest unit works on.
  ModelPartition partition;
  // These are the sizes of one volunteer's results in a round, and of the update that leads to the next round. Each is
  // the size of a coded delta unless it is given.
  std::optional<int64_t> result_bytes;
  std::optional<int64_t> update_bytes;
  // This many rounds end while one unit is trained.
  int64_t rounds_in_unit = 1;
  // A shard has this many rows. With zero, it has as many as a unit.
  int64_t shard_rows = 0;
  // True if most of the work is generating text.
  bool generates = false;
};

// Holds the sizes of what a volunteer stores and transfers, in bytes.
struct WorkloadSizes {
  int64_t base = 0;
  int64_t snapshot = 0;
  // This is the part of the snapshot that one volunteer holds.
  int64_t held = 0;
  int64_t result = 0;
  int64_t update = 0;
  int64_t unit_shards = 0;
  // This covers a round's signed messages, including the manifest, and their HTTP headers.
  int64_t messages = 12'000;
};

// A volunteer is assumed to have a bandwidth of 20 Mbit/s.
constexpr double assumed_bytes_per_second = 20e6 / 8;
// Each round is assumed to spend this long on requests, aggregation and answers.
constexpr double assumed_pause_seconds = 1;

// A generated token travels as its id and its log-probability, with a share of the headers.
constexpr int64_t bytes_per_rollout_token = 5;

WorkloadSizes sizes_of(const Workload& workload);
int64_t shard_bytes(const ModelShape& model, int64_t rows);
// Estimates the time on a mid-range card, which sustains 20 TFLOP/s.
double training_seconds(const ModelShape& model, int64_t tokens);
// Does the same, but counts only forward passes if the workload trains no tensor.
double working_seconds(const Workload& workload, int64_t tokens);

// Estimates how fast that card generates text in a large batch.
double generated_tokens_per_second(const ModelShape& model);
// Without a measured round, this assumes a mid-range card and a bandwidth of 20 Mbit/s.
Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds);

}  // namespace lullwork
