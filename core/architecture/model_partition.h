// Describes the part of a model that one device works on, and cuts a model into parts that each fit a device.
#pragma once

#include "core/architecture/model_layout.h"

namespace lullwork {

struct ModelPartition {
  // A tensor gets a gradient if its name has one of these prefixes. "" matches every name, and an empty list means that
  // the model only runs forward.
  std::vector<std::string> trainable = {""};
  // True for a pipeline stage, which takes no optimiser steps and holds only the layers in [first_layer, end_layer).
  bool is_stage = false;
  int64_t first_layer = 0;
  int64_t end_layer = 0;

  bool operator==(const ModelPartition&) const = default;
};

inline ModelPartition forward_only() { return {.trainable = {}}; }
inline ModelPartition stage_partition(int64_t first_layer, int64_t end_layer) {
  return {{""}, true, first_layer, end_layer};
}

inline double fraction_of_layers(const ModelShape& model, const ModelPartition& partition) {
  return partition.is_stage
             ? static_cast<double>(partition.end_layer - partition.first_layer) / static_cast<double>(model.layers)
             : 1;
}

// These return the tensors of the model's trained_layout() that the device holds, and those of them that get gradients.
// The first stage holds the embedding and the last holds the head, so both hold a tied embedding.
Layout held_layout(const ModelShape& model, const ModelPartition& partition);
Layout trained_layout(const ModelShape& model, const ModelPartition& partition);

// Returns the names of trained_layout() in the order in which a token passes through them.
std::vector<std::string> names_by_depth(const ModelShape& model);

// Cuts a list of costs into that many ranges, none of them empty, so that the largest sum is as small as possible.
// Returns the start of each range, followed by the end of the list.
std::vector<int64_t> balanced_cuts(const std::vector<int64_t>& costs, int64_t ranges);

// Cuts the model into pipeline stages that have about the same number of weights.
std::vector<ModelPartition> stages_of(const ModelShape& model, int64_t count);
// Returns the snapshots of a model in stages: first the embedding, which two stages may need, and then the rest of each
// stage.
std::vector<Layout> stage_snapshots(const ModelShape& model, int64_t count);

// Cuts the model's tensors into `slices` ranges of about equal size, and returns the range `slice` cut again into at
// most `pieces` partitions.
std::vector<ModelPartition> partitions_of_slice(const ModelShape& model, int64_t slices, int64_t slice, int64_t pieces);

}  // namespace lullwork
