#include "core/tensors/updates/merge.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

using Values = std::vector<float>;

// Among values of equal magnitude, the earlier ones are kept.
void keep_largest(Values& change, double density) {
  const auto count = std::max<int64_t>(1, static_cast<int64_t>(density * static_cast<double>(change.size())));
  Values magnitudes(change.size());
  std::ranges::transform(change, magnitudes.begin(), [](float value) { return std::abs(value); });
  std::ranges::nth_element(magnitudes, magnitudes.begin() + count - 1, std::greater());
  const float threshold = magnitudes[count - 1];
  int64_t equals_left = count - std::ranges::count_if(magnitudes, [&](float each) { return each > threshold; });
  for (float& value : change) {
    if (std::abs(value) < threshold || (std::abs(value) == threshold && equals_left-- <= 0)) value = 0;
  }
}

// The values that are kept are scaled up, so that each value's expectation is unchanged.
void keep_at_random(Values& change, double density, Random random) {
  const auto gain = static_cast<float>(1 / density);
  for (float& value : change) value = random.uniform() < density ? value * gain : 0;
}

// Sums the weighted changes of one sign, or of both signs if the method elects none.
struct SignedSums {
  Values sums;
  Values weights;
};

class MergeAccumulator {
 public:
  MergeAccumulator(const MergeRule& rule, size_t count)
      : rule_(rule), elects_signs_(rule.method == MergeMethod::ties || rule.method == MergeMethod::dare_ties) {
    positive_.sums.resize(count);
    if (elects_signs_) negative_ = positive_ = {Values(count), Values(count)};
  }

  void add(const Values& change, float weight) {
    total_weight_ += weight;
    for (size_t i = 0; i < change.size(); ++i) {
      const float term = weight * change[i];
      SignedSums& side = elects_signs_ && term < 0 ? negative_ : positive_;
      side.sums[i] += term;
      if (elects_signs_ && term != 0) side.weights[i] += weight;
    }
  }

  void add_to(Values& base) const {
    const auto scale = static_cast<float>(rule_.scale);
    for (size_t i = 0; i < base.size(); ++i) {
      const SignedSums& side = elects_signs_ && positive_.sums[i] + negative_.sums[i] < 0 ? negative_ : positive_;
      const float weights = elects_signs_ ? side.weights[i] : total_weight_;
      base[i] += scale * (rule_.normalise && weights != 0 ? side.sums[i] / weights : side.sums[i]);
    }
  }

 private:
  MergeRule rule_;
  bool elects_signs_;
  SignedSums positive_;
  SignedSums negative_;
  float total_weight_ = 0;
};

}  // namespace

const std::vector<std::string>& merge_method_names() {
  static const std::vector<std::string> names = {"average", "task_arithmetic", "ties", "dare", "dare_ties"};
  return names;
}

const std::string& name_of(MergeMethod method) { return merge_method_names().at(static_cast<size_t>(method)); }

std::optional<MergeMethod> merge_method_named(std::string_view name) {
  const auto found = std::ranges::find(merge_method_names(), name);
  if (found == merge_method_names().end()) return std::nullopt;
  return static_cast<MergeMethod>(found - merge_method_names().begin());
}

Tensor merge_tensors(const MergeRule& rule, const std::vector<MergeParameters>& parameters, std::string_view name,
                     Tensor base, const std::function<Tensor(size_t parent)>& parent) {
  const bool drops_at_random = rule.method == MergeMethod::dare || rule.method == MergeMethod::dare_ties;
  MergeAccumulator accumulator(rule, base.values.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    Tensor change = parent(i);
    if (change.shape != base.shape) fail("The tensor {} of model {} has another shape than the rest.", name, i + 1);
    std::ranges::transform(change.values, base.values, change.values.begin(), std::minus());
    // NaNs cannot be sorted, so a change that holds one could not be trimmed.
    if (!std::ranges::all_of(change.values, [](float value) { return std::isfinite(value); }))
      fail("The tensor {} of model {}, or of the base, holds values that are not finite.", name, i + 1);
    if (const double density = parameters[i].density; density < 1) {
      drops_at_random ? keep_at_random(change.values, density, random_stream(rule.seed, i, name))
                      : keep_largest(change.values, density);
    }
    accumulator.add(change.values, static_cast<float>(parameters[i].weight));
  }
  accumulator.add_to(base.values);
  return base;
}

}  // namespace lullwork
