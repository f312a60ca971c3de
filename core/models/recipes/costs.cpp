#include "core/models/recipes/costs.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

constexpr double assumed_flops = 20e12;

int64_t unit_rows(const Workload& workload) {
  return workload.recipe.rows_per_step * workload.recipe.steps / workload.volunteers;
}

int64_t one_shard_bytes(const Workload& workload) {
  const int64_t rows = workload.shard_rows > 0 ? workload.shard_rows : unit_rows(workload);
  return std::min(max_shard_bytes, shard_bytes(workload.model, rows));
}

}  // namespace

// A shard stores an id and two flags of one bit for each token.
int64_t shard_bytes(const ModelShape& model, int64_t rows) {
  const int64_t id_bytes = model.vocabulary <= 256 ? 1 : (model.vocabulary <= 65536 ? 2 : 4);
  return rows * (model.context + 1) * ((8 * id_bytes) + 2) / 8;
}

WorkloadSizes sizes_of(const Workload& workload) {
  const Layout layout = trained_layout(workload.model);
  return {.base = workload.base_bytes,
          .snapshot = estimated_snapshot_bytes(layout),
          .held = estimated_snapshot_bytes(held_layout(workload.model, workload.partition)),
          .result = workload.result_bytes.value_or(coded_size(layout, workload.recipe.delta_bits)),
          .update = workload.update_bytes.value_or(coded_size(layout)),
          // A unit seldom begins where a shard does, so it touches one more shard than it fills.
          .unit_shards = shard_bytes(workload.model, unit_rows(workload)) + one_shard_bytes(workload)};
}

double training_seconds(const ModelShape& model, int64_t tokens) {
  // Frozen weights need no gradient of their own.
  const double flops_per_weight = model.has_adapter() ? 4 : 6;
  return flops_per_weight * static_cast<double>(active_weights(model)) * static_cast<double>(tokens) / assumed_flops;
}

double working_seconds(const Workload& workload, int64_t tokens) {
  // A forward pass is a third of a step.
  return training_seconds(workload.model, tokens) / (workload.partition.trainable.empty() ? 3 : 1);
}

// Each step of generating waits for the card's memory, and a small model also for the launches of its kernels.
double generated_tokens_per_second(const ModelShape& model) {
  constexpr double efficiency = 0.1;
  return std::min(5000.0, efficiency * assumed_flops / (2 * static_cast<double>(active_weights(model))));
}

Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds) {
  const ModelShape& model = workload.model;
  const WorkloadSizes sizes = sizes_of(workload);
  // A volunteer who is alone trains the whole round.
  const int64_t most_shards =
      shard_bytes(model, workload.recipe.rows_per_step * workload.recipe.steps) + (2 * one_shard_bytes(workload));

  const int64_t unit_bytes = sizes.result + sizes.unit_shards + sizes.messages;
  const double round_bytes = static_cast<double>(sizes.update) +
                             (static_cast<double>(unit_bytes) / static_cast<double>(workload.rounds_in_unit));
  const int64_t round_tokens = unit_rows(workload) * model.context / workload.rounds_in_unit;
  const double generated = generated_tokens_per_second(model);
  // A project that generates sizes its rounds so that its updates take only a part of the owner's bandwidth.
  const double generating_seconds =
      std::max(static_cast<double>(round_tokens) / generated,
               2 * static_cast<double>(workload.volunteers * sizes.update) / assumed_bytes_per_second);
  const double assumed_round_seconds =
      workload.generates
          ? generating_seconds
          : working_seconds(workload, round_tokens) + (round_bytes / assumed_bytes_per_second) + assumed_pause_seconds;
  const double round_seconds = std::max(0.01, measured_round_seconds.value_or(assumed_round_seconds));
  const double bytes_per_second =
      workload.generates ? (generated * bytes_per_rollout_token) + (static_cast<double>(sizes.update) / round_seconds)
                         : round_bytes / round_seconds;
  return {.disk_bytes = sizes.base + training_disk_bytes(model, workload.partition) + most_shards + sizes.result,
          .gpu_memory_bytes = gpu_memory_bytes(model, workload.partition),
          .first_download_bytes = sizes.base + sizes.held + sizes.unit_shards,
          .bytes_per_hour = std::llround(3600 * bytes_per_second),
          .round_seconds = round_seconds,
          .round_measured = measured_round_seconds.has_value()};
}

}  // namespace lullwork
