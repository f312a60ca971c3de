#include "core/methods/evolve/genome.h"

#include <algorithm>
#include <cmath>

namespace lullwork {
namespace {

// A gene of 1 changes a merge weight by this share of the uniform weight. The next two say how much it changes a
// density, and the depth from which a stacked layer is taken.
constexpr double weight_spread = 0.6;
constexpr double density_spread = 0.25;
constexpr double depth_spread = 0.25;
constexpr double min_density = 0.05;
// A gene beyond this magnitude takes one parent's layer instead of the merged one. Few of the first candidates do.
constexpr double own_layer_from = 2;

StackedLayer stacked(int64_t position, const Parentage& parentage, const EvolveOptions& options, double depth,
                     double source) {
  const auto layers = static_cast<double>(parentage.layers);
  const double even = (static_cast<double>(position) + 0.5) * layers / static_cast<double>(options.stack);
  StackedLayer layer{static_cast<int64_t>(std::clamp(even + (depth_spread * depth), 0.0, layers - 1))};
  if (const double beyond = std::min(std::abs(source) - own_layer_from, 1e6); beyond > 0)
    layer.parent = 1 + (((2 * static_cast<int64_t>(4 * beyond)) + (source < 0 ? 1 : 0)) % options.parents);
  return layer;
}

}  // namespace

int64_t gene_count(const EvolveOptions& options) {
  return (2 * (options.groups + 1) * options.parents) + (2 * options.stack);
}

Blend blend_of(const Parentage& parentage, const EvolveOptions& options, int64_t seed, const Genes& genes) {
  Blend blend{.rule = {.method = options.merge, .seed = seed}, .parent_layers = parentage.layers};
  for (const Parent& parent : parentage.parents) blend.parents.push_back(parent.weights);
  auto gene = genes.begin();
  blend.groups.assign(options.groups + 1, std::vector<MergeParameters>(options.parents));
  for (std::vector<MergeParameters>& group : blend.groups) {
    for (MergeParameters& parameters : group) {
      parameters.weight =
          std::clamp((1 + (weight_spread * *gene++)) / static_cast<double>(options.parents), -100.0, 100.0);
      parameters.density = std::max(min_density, 1 - (density_spread * std::abs(*gene++)));
    }
  }
  for (int64_t position = 0; position < options.stack; ++position, gene += 2)
    blend.stack.push_back(stacked(position, parentage, options, gene[0], gene[1]));
  return blend;
}

}  // namespace lullwork
