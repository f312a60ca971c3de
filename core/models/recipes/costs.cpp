#include "core/models/recipes/costs.h"

#include <algorithm>
#include <cmath>

#include "core/architecture/cuda_context.h"
#include "core/architecture/memory_plan.h"
#include "core/models/quantised_base.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

constexpr int64_t max_checkpoint_bytes = 170'000'000;
// A tensor's entry in a snapshot's header.
constexpr int64_t header_bytes_per_tensor = 128;
constexpr double assumed_flops = 20e12;

// Muon keeps one fp32 number a weight, and AdamW two.
int64_t optimiser_bytes(const Layout& layout) {
  int64_t bytes = 0;
  for (const auto& [name, shape] : layout)
    bytes += element_count(shape) * (is_hidden_matrix(name, shape.size()) ? 4 : 8);
  return bytes;
}

int64_t snapshot_bytes(const Layout& layout) {
  return (4 * element_count(layout)) + (header_bytes_per_tensor * std::ssize(layout));
}

int64_t unit_rows(const Workload& workload) {
  return workload.recipe.rows_per_step * workload.recipe.steps / workload.volunteers;
}

// A shard is about one unit's worth.
int64_t one_shard_bytes(const Workload& workload) {
  return std::min(max_shard_bytes, shard_bytes(workload.model, unit_rows(workload)));
}

}  // namespace

// Each token has an id and two flags.
int64_t shard_bytes(const ModelShape& model, int64_t rows) {
  const int64_t id_bytes = model.vocabulary <= 256 ? 1 : (model.vocabulary <= 65536 ? 2 : 4);
  return rows * (model.context + 1) * ((8 * id_bytes) + 2) / 8;
}

int64_t gpu_memory_bytes(const ModelShape& model, const ModelPartition& share) {
  const Layout trained = trained_layout(model, share);
  const int64_t base =
      model.adapter.quantised_base ? quantised_base_bytes(model) : 2 * element_count(model_layout(model));
  const int64_t frozen =
      (model.has_adapter() ? base : 0) + (2 * (element_count(held_layout(model, share)) - element_count(trained)));
  // Trained weights and their gradients in fp32, and the weights again in 16 bits.
  const int64_t always = ((4 + 4 + 2) * element_count(trained)) + frozen + cuda_context_bytes;
  ModelShape run = model;
  if (share.is_stage) run.layers = share.end_layer - share.first_layer;
  const int64_t pass = pass_bytes(run, {.recompute = true}, 2);
  if (share.is_stage) return always + pass;
  // Newton-Schulz holds four 16-bit copies of a pack, when the activations are gone.
  return always + optimiser_bytes(trained) + std::max(pass, 8 * std::min(pack_weights, element_count(trained)));
}

ModelPartition largest_by_memory(const ModelShape& model, const std::vector<ModelPartition>& shares) {
  std::vector<int64_t> bytes;
  bytes.reserve(shares.size());
  for (const ModelPartition& share : shares) bytes.push_back(gpu_memory_bytes(model, share));
  return shares.at(std::ranges::max_element(bytes) - bytes.begin());
}

Sizes sizes_of(const Workload& workload) {
  const Layout layout = trained_layout(workload.model);
  return {.base = workload.base_bytes,
          .snapshot = snapshot_bytes(layout),
          .held = snapshot_bytes(held_layout(workload.model, workload.share)),
          .result = workload.result_bytes.value_or(coded_size(layout)),
          .update = workload.update_bytes.value_or(coded_size(layout)),
          // A unit seldom begins where a shard does.
          .unit_shards = shard_bytes(workload.model, unit_rows(workload)) + one_shard_bytes(workload)};
}

double training_seconds(const ModelShape& model, int64_t tokens) {
  // Frozen weights need no gradient of their own.
  const double flops_per_weight = model.has_adapter() ? 4 : 6;
  return flops_per_weight * static_cast<double>(active_weights(model)) * static_cast<double>(tokens) / assumed_flops;
}

double working_seconds(const Workload& workload, int64_t tokens) {
  // A forward pass is a third of a step.
  return training_seconds(workload.model, tokens) / (workload.share.trainable.empty() ? 3 : 1);
}

Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds) {
  const ModelShape& model = workload.model;
  const Sizes sizes = sizes_of(workload);
  const int64_t checkpoint =
      std::min(max_checkpoint_bytes, sizes.held + optimiser_bytes(held_layout(model, workload.share)));
  // A volunteer who is alone trains the whole round.
  const int64_t most_shards =
      shard_bytes(model, workload.recipe.rows_per_step * workload.recipe.steps) + (2 * one_shard_bytes(workload));

  const int64_t unit_bytes = sizes.result + sizes.unit_shards + sizes.messages;
  const double round_bytes = static_cast<double>(sizes.update) +
                             (static_cast<double>(unit_bytes) / static_cast<double>(workload.rounds_in_unit));
  const int64_t round_tokens = unit_rows(workload) * model.context / workload.rounds_in_unit;
  const double assumed_round_seconds =
      working_seconds(workload, round_tokens) + (round_bytes / assumed_bytes_per_second) + assumed_pause_seconds;
  const double round_seconds = std::max(0.01, measured_round_seconds.value_or(assumed_round_seconds));
  return {
      .disk_bytes = sizes.base + (2 * sizes.held) + (sizes.held / 2) + most_shards + sizes.result + (2 * checkpoint),
      .gpu_memory_bytes = gpu_memory_bytes(model, workload.share),
      .first_download_bytes = sizes.base + sizes.held + sizes.unit_shards,
      .bytes_per_hour = std::llround(round_bytes * 3600 / round_seconds),
      .round_seconds = round_seconds,
      .round_measured = measured_round_seconds.has_value()};
}

}  // namespace lullwork
