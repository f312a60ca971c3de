// Merges one tensor of several models by averaging, task arithmetic, TIES or DARE.
#pragma once

#include <functional>
#include <optional>

#include "core/tensors/tensor_set.h"

namespace lullwork {

// Every method but `average` adds the parents' changes to a base model. docs/merging.md has the formulas.
enum class MergeMethod : uint8_t { average, task_arithmetic, ties, dare, dare_ties };

// The names are in the order of MergeMethod.
const std::vector<std::string>& merge_method_names();
const std::string& name_of(MergeMethod method);
std::optional<MergeMethod> merge_method_named(std::string_view name);

struct MergeRule {
  MergeMethod method = MergeMethod::average;
  // If true, each sum is divided by the total weight of the parents that contribute to it.
  bool normalise = false;
  // The summed change is multiplied by this.
  double scale = 1;
  // The seed decides which values DARE drops.
  int64_t seed = 0;

  bool operator==(const MergeRule&) const = default;
};

// Says how much one parent model contributes.
struct MergeParameters {
  double weight = 1;
  // This fraction of the parent's change is kept. DARE keeps random values, and the other methods keep the largest.
  double density = 1;

  bool operator==(const MergeParameters&) const = default;
};

// Asks for each parent's tensor once, and holds one at a time. For an average, `base` must be zeros. `name` is part of
// DARE's seed, so that each tensor loses different values.
Tensor merge_tensors(const MergeRule& rule, const std::vector<MergeParameters>& parameters, std::string_view name,
                     Tensor base, const std::function<Tensor(size_t parent)>& parent);

}  // namespace lullwork
