// Describes models that are made of several others: experts whose predictions are mixed, and parents whose weights are
// merged.
#pragma once

#include "core/architecture/model_layout.h"
#include "core/base/hex_id.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

constexpr int64_t max_top_k = 16;
constexpr int64_t max_parents = 16;

// Says how many experts are asked, and how evenly they count. Each has the weight exp(cosine similarity / temperature).
struct Mixing {
  int64_t top_k = 2;
  double temperature = 0.1;

  bool operator==(const Mixing&) const = default;
};

// A router chooses among experts, and each expert is a snapshot that takes the place of the model's weights.
struct Routing {
  Hash router;
  std::vector<Hash> experts;
  Mixing mixing;

  bool operator==(const Routing&) const = default;
};

struct StackedLayer {
  int64_t layer = 0;
  // The parent that gives the layer, counted from 1. Zero takes the merged layer.
  int64_t parent = 0;

  bool operator==(const StackedLayer&) const = default;
};

// Describes a merge. The model's own weights are the base, to which the parents' changes are added.
struct Blend {
  MergeRule rule;
  std::vector<Hash> parents;
  // The number of layers in each parent and in the base. With a stack, the merged model may have more.
  int64_t parent_layers = 0;
  // Each group has a share for each parent. The first group covers the tensors outside the layers, and the others cover
  // equal ranges of layers.
  std::vector<std::vector<MergeParameters>> groups;
  // Says where each of the model's layers comes from. An empty stack keeps the merged layers in their order.
  std::vector<StackedLayer> stack;

  bool operator==(const Blend&) const = default;
};

// Returns a tensor of a parent, counted from 1, or of the base, which is number 0.
using ParentReader = std::function<Tensor(int64_t parent, const std::string& name)>;

Tensor blended_tensor(const ModelShape& model, const Blend& blend, const std::string& name, const ParentReader& read);

}  // namespace lullwork
