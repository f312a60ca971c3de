#include "core/architecture/memory_estimates.h"

#include <algorithm>

#include "core/architecture/cuda_context.h"
#include "core/architecture/memory_plan.h"
#include "core/architecture/quantised_base.h"

namespace lullwork {
namespace {

constexpr int64_t largest_checkpoint_bytes = 170'000'000;
// A tensor's entry in a snapshot's header takes about this much.
constexpr int64_t header_entry_bytes = 128;

// Muon keeps one fp32 number for each weight, and AdamW keeps two.
int64_t optimiser_bytes(const Layout& layout) {
  int64_t bytes = 0;
  for (const auto& [name, shape] : layout)
    bytes += element_count(shape) * (is_hidden_matrix(name, shape.size()) ? 4 : 8);
  return bytes;
}

}  // namespace

int64_t gpu_memory_bytes(const ModelShape& model, const ModelPartition& partition) {
  const Layout trained = trained_layout(model, partition);
  const int64_t base =
      model.adapter.quantised_base ? quantised_base_bytes(model) : 2 * element_count(model_layout(model));
  const int64_t frozen =
      (model.has_adapter() ? base : 0) + (2 * (element_count(held_layout(model, partition)) - element_count(trained)));
  // A trained weight and its gradient are fp32, and the weight has a second copy in 16 bits.
  const int64_t always = ((4 + 4 + 2) * element_count(trained)) + frozen + cuda_context_bytes;
  ModelShape running = model;
  if (partition.is_stage) running.layers = partition.end_layer - partition.first_layer;
  const int64_t pass = pass_bytes(running, {.recompute = true}, 2);
  if (partition.is_stage) return always + pass;
  // Muon's Newton-Schulz iteration holds four 16-bit copies of a parameter group, but only once the activations are
  // gone.
  return always + optimiser_bytes(trained) +
         std::max(pass, 8 * std::min(max_param_group_weights, element_count(trained)));
}

ModelPartition largest_by_memory(const ModelShape& model, const std::vector<ModelPartition>& partitions) {
  std::vector<int64_t> bytes;
  bytes.reserve(partitions.size());
  for (const ModelPartition& partition : partitions) bytes.push_back(gpu_memory_bytes(model, partition));
  return partitions.at(std::ranges::max_element(bytes) - bytes.begin());
}

int64_t estimated_snapshot_bytes(const Layout& layout) {
  return (4 * element_count(layout)) + (header_entry_bytes * std::ssize(layout));
}

int64_t training_disk_bytes(const ModelShape& model, const ModelPartition& partition) {
  const Layout held = held_layout(model, partition);
  const int64_t snapshot = estimated_snapshot_bytes(held);
  const int64_t checkpoint = std::min(largest_checkpoint_bytes, snapshot + optimiser_bytes(held));
  return (2 * snapshot) + (snapshot / 2) + (2 * checkpoint);
}

}  // namespace lullwork
