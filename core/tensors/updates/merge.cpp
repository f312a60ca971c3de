#include "core/tensors/updates/merge.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/random.h"

namespace lullwork {
namespace {

using Values = std::vector<float>;

// Of equal magnitudes, the earlier stay.
void keep_largest(Values& change, double density) {
  const auto count = std::max<int64_t>(1, static_cast<int64_t>(density * static_cast<double>(change.size())));
  Values magnitudes(change.size());
  std::ranges::transform(change, magnitudes.begin(), [](float value) { return std::abs(value); });
  std::ranges::nth_element(magnitudes, magnitudes.begin() + count - 1, std::greater());
  const float least = magnitudes[count - 1];
  int64_t equals_left = count - std::ranges::count_if(magnitudes, [&](float each) { return each > least; });
  for (float& value : change) {
    if (std::abs(value) < least || (std::abs(value) == least && equals_left-- <= 0)) value = 0;
  }
}

// What stays is enlarged, so that each value's expectation is unchanged.
void keep_at_random(Values& change, double density, Random random) {
  const auto gain = static_cast<float>(1 / density);
  for (float& value : change) value = random.uniform() < density ? value * gain : 0;
}

// The weighted changes of one sign, or of both where no sign is elected.
struct Side {
  Values sums;
  Values weights;
};

class Tally {
 public:
  Tally(const MergeRule& rule, size_t count)
      : rule_(rule), elects_(rule.method == MergeMethod::ties || rule.method == MergeMethod::dare_ties) {
    rising_.sums.resize(count);
    if (elects_) falling_ = rising_ = {Values(count), Values(count)};
  }

  void add(const Values& change, float weight) {
    all_weights_ += weight;
    for (size_t at = 0; at < change.size(); ++at) {
      const float term = weight * change[at];
      Side& side = elects_ && term < 0 ? falling_ : rising_;
      side.sums[at] += term;
      if (elects_ && term != 0) side.weights[at] += weight;
    }
  }

  void add_to(Values& base) const {
    const auto scale = static_cast<float>(rule_.scale);
    for (size_t at = 0; at < base.size(); ++at) {
      const Side& side = elects_ && rising_.sums[at] + falling_.sums[at] < 0 ? falling_ : rising_;
      const float weights = elects_ ? side.weights[at] : all_weights_;
      base[at] += scale * (rule_.normalise && weights != 0 ? side.sums[at] / weights : side.sums[at]);
    }
  }

 private:
  MergeRule rule_;
  bool elects_;
  Side rising_;
  Side falling_;
  float all_weights_ = 0;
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

Tensor merge_tensors(const MergeRule& rule, const std::vector<MergeShare>& shares, std::string_view name, Tensor base,
                     const std::function<Tensor(size_t parent)>& parent) {
  const bool drops_at_random = rule.method == MergeMethod::dare || rule.method == MergeMethod::dare_ties;
  Tally tally(rule, base.values.size());
  for (size_t at = 0; at < shares.size(); ++at) {
    Tensor change = parent(at);
    if (change.shape != base.shape) fail("The tensor {} of model {} has another shape than the rest.", name, at + 1);
    std::ranges::transform(change.values, base.values, change.values.begin(), std::minus());
    // They have no order, so nothing could be trimmed.
    if (!std::ranges::all_of(change.values, [](float value) { return std::isfinite(value); }))
      fail("The tensor {} of model {}, or of the base, holds values that are not finite.", name, at + 1);
    if (const double density = shares[at].density; density < 1) {
      drops_at_random ? keep_at_random(change.values, density, stream_for(rule.seed, at, name))
                      : keep_largest(change.values, density);
    }
    tally.add(change.values, static_cast<float>(shares[at].weight));
  }
  tally.add_to(base.values);
  return base;
}

}  // namespace lullwork
