// Models that are made of several: experts that are mixed by their predictions, and parents merged by their weights.
#pragma once

#include "core/architecture/model_layout.h"
#include "core/base/hex_id.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

constexpr int64_t max_top_k = 16;
constexpr int64_t max_parents = 16;

// How many experts are asked, and how evenly: each counts by exp(cosine / temperature).
struct Mixing {
  int64_t top_k = 2;
  double temperature = 0.1;

  bool operator==(const Mixing&) const = default;
};

// Each expert stands in for the model's weights.
struct Routing {
  Hash router;
  std::vector<Hash> experts;
  Mixing mixing;

  bool operator==(const Routing&) const = default;
};

struct StackedLayer {
  int64_t layer = 0;
  // From 1, or 0 for the merged layer.
  int64_t parent = 0;

  bool operator==(const StackedLayer&) const = default;
};

// The model's weights are the base, to which the parents' changes are added.
struct Blend {
  MergeRule rule;
  std::vector<Hash> parents;
  // The base has as many. With a stack, the model may have more.
  int64_t parent_layers = 0;
  // A share for each parent: first for the tensors outside the layers, and then for each of some even runs of layers.
  std::vector<std::vector<MergeShare>> groups;
  // One for each of the model's layers. Empty keeps the merged layers as they are.
  std::vector<StackedLayer> stack;

  bool operator==(const Blend&) const = default;
};

// Gives a tensor of a parent, counted from 1, or of the base, which is 0.
using ParentReader = std::function<Tensor(int64_t parent, const std::string& name)>;

Tensor blended_tensor(const ModelShape& model, const Blend& blend, const std::string& name, const ParentReader& read);

}  // namespace lullwork
