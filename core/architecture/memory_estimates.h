// Estimates how much GPU memory and disk space a device needs to train a partition of a model.
#pragma once

#include <cstdint>
#include <vector>

#include "core/architecture/model_partition.h"

namespace lullwork {

// Returns the least GPU memory with which the partition can be trained: one row at a time, with activation
// checkpointing.
int64_t gpu_memory_bytes(const ModelShape& model, const ModelPartition& partition);
// Returns the partition that needs the most GPU memory.
ModelPartition largest_by_memory(const ModelShape& model, const std::vector<ModelPartition>& partitions);

// Estimates the size of a safetensors file that holds these tensors in fp32.
int64_t estimated_snapshot_bytes(const Layout& layout);
// Estimates the disk space for the partition's snapshots, updates and training checkpoints. It leaves out the frozen
// base, the shards and the unit's result.
int64_t training_disk_bytes(const ModelShape& model, const ModelPartition& partition);

}  // namespace lullwork
