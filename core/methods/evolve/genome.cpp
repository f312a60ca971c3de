#include "core/methods/evolve/genome.h"

#include <algorithm>
#include <cmath>

namespace lullwork {
namespace {

// What a gene of 1 does: to a weight, as a share of the uniform one; to a density; and to a stacked layer's depth.
constexpr double weight_spread = 0.6;
constexpr double density_spread = 0.25;
constexpr double depth_spread = 0.25;
constexpr double least_density = 0.05;
// Beyond this, a gene takes one parent's layer instead of the merged one. Few first candidates do.
constexpr double own_layer_from = 2;

StackedLayer stacked(int64_t place, const Parentage& parentage, const SearchRules& rules, double depth, double source) {
  const auto layers = static_cast<double>(parentage.layers);
  const double even = (static_cast<double>(place) + 0.5) * layers / static_cast<double>(rules.stack);
  StackedLayer layer{static_cast<int64_t>(std::clamp(even + (depth_spread * depth), 0.0, layers - 1))};
  if (const double beyond = std::min(std::abs(source) - own_layer_from, 1e6); beyond > 0)
    layer.parent = 1 + (((2 * static_cast<int64_t>(4 * beyond)) + (source < 0 ? 1 : 0)) % rules.parents);
  return layer;
}

}  // namespace

int64_t gene_count(const SearchRules& rules) { return (2 * (rules.groups + 1) * rules.parents) + (2 * rules.stack); }

Blend blend_of(const Parentage& parentage, const SearchRules& rules, int64_t seed, const Genes& genes) {
  Blend blend{.rule = {.method = merge_method_named(rules.merge).value_or(MergeMethod::task_arithmetic), .seed = seed},
              .parent_layers = parentage.layers};
  for (const Parent& parent : parentage.parents) blend.parents.push_back(parent.weights);
  auto gene = genes.begin();
  blend.groups.assign(rules.groups + 1, std::vector<MergeShare>(rules.parents));
  for (std::vector<MergeShare>& group : blend.groups) {
    for (MergeShare& share : group) {
      share.weight = std::clamp((1 + (weight_spread * *gene++)) / static_cast<double>(rules.parents), -100.0, 100.0);
      share.density = std::max(least_density, 1 - (density_spread * std::abs(*gene++)));
    }
  }
  for (int64_t place = 0; place < rules.stack; ++place, gene += 2)
    blend.stack.push_back(stacked(place, parentage, rules, gene[0], gene[1]));
  return blend;
}

}  // namespace lullwork
