// What of a model one device works on, and how a model is cut so that each share fits.
#pragma once

#include "core/architecture/model_layout.h"

namespace lullwork {

struct ModelPartition {
  // Beginnings of the names of the tensors that get gradients. "" matches all, and with none it only runs forward.
  std::vector<std::string> trainable = {""};
  // It takes no steps, and holds only the layers from the first up to but not including the end.
  bool is_stage = false;
  int64_t first_layer = 0;
  int64_t end_layer = 0;

  bool operator==(const ModelPartition&) const = default;
};

inline ModelPartition forward_only() { return {.trainable = {}}; }
inline ModelPartition stage_share(int64_t first_layer, int64_t end_layer) { return {{""}, true, first_layer, end_layer}; }

inline double share_of_layers(const ModelShape& model, const ModelPartition& share) {
  return share.is_stage ? static_cast<double>(share.end_layer - share.first_layer) / static_cast<double>(model.layers)
                        : 1;
}

// Of trained_layout(): what the device holds, and what of that gets gradients. The first stage has the embedding and
// the last the head, so where they are tied both have it.
Layout held_layout(const ModelShape& model, const ModelPartition& share);
Layout trained_layout(const ModelShape& model, const ModelPartition& share);

// The names of trained_layout(), in the order in which a token passes through them.
std::vector<std::string> names_by_depth(const ModelShape& model);

// Cuts a row of costs into so many runs, none empty, that the dearest is as cheap as it can be.
// Returns where each begins, and then the row's end.
std::vector<int64_t> even_cuts(const std::vector<int64_t>& costs, int64_t runs);

// By their weights.
std::vector<ModelPartition> stages_of(const ModelShape& model, int64_t count);
// The snapshots of a model in stages: first the embedding, which two stages may need, and then the rest of each stage.
std::vector<Layout> stage_snapshots(const ModelShape& model, int64_t count);

// A model's tensors in so many runs of about equal size, each cut again into `pieces` at most. Returns one run's
// pieces.
std::vector<ModelPartition> pieces_of_slice(const ModelShape& model, int64_t slices, int64_t slice, int64_t pieces);

}  // namespace lullwork
