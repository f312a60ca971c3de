#include "core/models/costs.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/delta_codec.h"
#include "core/tensors/shard.h"

namespace lullwork {
namespace {

constexpr int64_t max_checkpoint_bytes = 170'000'000;
// With the kernels that get loaded and cuBLAS's workspace.
constexpr int64_t cuda_context_bytes = 500'000'000;
// A tensor's entry in a snapshot's header.
constexpr int64_t header_bytes_per_tensor = 128;
// The signed messages of a round, with the manifest, and their headers.
constexpr int64_t message_bytes_per_round = 12'000;
constexpr double assumed_flops = 20e12;
constexpr double assumed_bytes_per_second = 20e6 / 8;
// For asking, folding and answering.
constexpr double assumed_pause_seconds = 1;

// Muon keeps one fp32 number a weight, and AdamW two.
int64_t optimiser_bytes(const Layout& layout) {
  int64_t bytes = 0;
  for (const auto& [name, shape] : layout)
    bytes += element_count(shape) * (is_hidden_matrix(name, shape.size()) ? 4 : 8);
  return bytes;
}

// Each token has an id and two flags.
int64_t shard_bytes(const ModelShape& model, int64_t rows) {
  const int64_t id_bytes = model.vocabulary <= 256 ? 1 : (model.vocabulary <= 65536 ? 2 : 4);
  return rows * (model.context + 1) * ((8 * id_bytes) + 2) / 8;
}

}  // namespace

Costs estimate_costs(const Workload& workload, std::optional<double> measured_round_seconds) {
  const ModelShape& model = workload.model;
  const Layout layout = model_layout(model);
  const int64_t weights = element_count(layout);
  const int64_t snapshot = (4 * weights) + (header_bytes_per_tensor * std::ssize(layout));
  const int64_t delta = coded_size(layout);
  const int64_t checkpoint = std::min(max_checkpoint_bytes, snapshot + optimiser_bytes(layout));

  const int64_t round_rows = workload.recipe.rows_per_step * workload.recipe.steps;
  const int64_t unit_rows = round_rows / workload.volunteers;
  // A shard is about one unit's worth, and a unit seldom begins where a shard does.
  const int64_t shard = std::min(max_shard_bytes, shard_bytes(model, unit_rows));
  const int64_t unit_shards = shard_bytes(model, unit_rows) + shard;
  // A volunteer who is alone trains the whole round.
  const int64_t most_shards = shard_bytes(model, round_rows) + (2 * shard);

  // An update is as large as a delta.
  const auto round_bytes = static_cast<double>((2 * delta) + unit_shards + message_bytes_per_round);
  const double unit_flops = 6 * static_cast<double>(weights) * static_cast<double>(unit_rows * model.context);
  const double round_seconds =
      std::max(0.01, measured_round_seconds.value_or((unit_flops / assumed_flops) +
                                                     (round_bytes / assumed_bytes_per_second) + assumed_pause_seconds));
  return {.disk_bytes = (2 * snapshot) + (snapshot / 2) + most_shards + delta + (2 * checkpoint),
          // Weights and gradients in fp32, and the weights again in bf16.
          .gpu_memory_bytes =
              ((4 + 4 + 2) * weights) + optimiser_bytes(layout) + row_activation_bytes(model) + cuda_context_bytes,
          .first_download_bytes = snapshot + unit_shards,
          .bytes_per_hour = std::llround(round_bytes * 3600 / round_seconds),
          .round_seconds = round_seconds,
          .round_measured = measured_round_seconds.has_value()};
}

}  // namespace lullwork
