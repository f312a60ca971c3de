// Joins one tensor of several models into one: by averaging, task arithmetic, TIES or DARE.
#pragma once

#include <functional>
#include <optional>

#include "core/tensors/tensor_set.h"

namespace lullwork {

// All but the first add the parents' changes to a base. docs/merging.md has the formulas.
enum class MergeMethod : uint8_t { average, task_arithmetic, ties, dare, dare_ties };

// In the order of MergeMethod.
const std::vector<std::string>& merge_method_names();
const std::string& name_of(MergeMethod method);
std::optional<MergeMethod> merge_method_named(std::string_view name);

struct MergeRule {
  MergeMethod method = MergeMethod::average;
  // Each sum is divided by the weights of the parents that it holds.
  bool normalise = false;
  // Of the summed change.
  double scale = 1;
  // Of what DARE drops.
  int64_t seed = 0;

  bool operator==(const MergeRule&) const = default;
};

// What one parent adds.
struct MergeShare {
  double weight = 1;
  // The share of its change that is kept: the largest values, or for DARE random ones.
  double density = 1;

  bool operator==(const MergeShare&) const = default;
};

// Asks for each parent once, and holds one at a time. For an average, `base` is zeros. `name` varies what DARE drops.
Tensor merge_tensors(const MergeRule& rule, const std::vector<MergeShare>& shares, std::string_view name, Tensor base,
                     const std::function<Tensor(size_t parent)>& parent);

}  // namespace lullwork
