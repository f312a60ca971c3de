// Measures a model's loss on rows, holding one range of them in memory at a time.
#pragma once

#include "core/engine/engine.h"
#include "core/engine/model/device_model.h"

namespace lullwork {

// Returns the scores "loss" and "tokens". Throws an Error if no token was scored.
Scores mean_loss(double summed_loss, int64_t tokens);

// Divides the rows into batches of the size that the model takes at once.
std::vector<Batch> batches_of(const Shard& rows, const DeviceModel& model);

// Counts the answers that greedy decoding would reproduce exactly. An answer is a run of scored tokens in a row, and it
// matches if each of its tokens is the likeliest one.
struct ExactMatches {
  int64_t answers = 0;
  int64_t matched = 0;

  void count(const DeviceModel& model, Batch batch, const ModelShape& shape);
  double fraction() const { return static_cast<double>(matched) / static_cast<double>(std::max<int64_t>(1, answers)); }
};

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& ranges, const JobContext& context,
                   bool counts_matches = false);

}  // namespace lullwork
